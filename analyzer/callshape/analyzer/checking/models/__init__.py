"""Compares models with models. `comparison` is the way in."""
