"""Records the calls of a running program."""
