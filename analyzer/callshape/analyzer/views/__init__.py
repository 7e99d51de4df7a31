"""Cuts call trees into traces. Each module is one view: `cut(runs) -> Iterator[Trace]`."""
