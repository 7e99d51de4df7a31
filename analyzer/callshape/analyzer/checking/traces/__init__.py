"""Checks traces against models. `novelty` is the way in: it judges, tallies, then explains."""
