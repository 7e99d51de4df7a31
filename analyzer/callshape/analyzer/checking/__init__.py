"""Compares a trace with a model, or a model with a model."""
