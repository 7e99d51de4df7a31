"""Learns models from traces, and checks traces and other models against them."""
