"""Checks traces against models. `novelty` is the way in."""
