"""Measures how true a model is."""
