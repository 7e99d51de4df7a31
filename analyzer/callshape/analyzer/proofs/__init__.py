"""Suggests next steps, and searches for Coq proofs."""
