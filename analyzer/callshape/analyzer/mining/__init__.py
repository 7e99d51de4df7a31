"""Learns models from traces."""
