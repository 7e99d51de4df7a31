"""Finding and opening input files, within the limits."""
