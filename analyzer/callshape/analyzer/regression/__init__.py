"""Compares a test run with a baseline."""
