"""Cuts call trees into traces. Each module is one view: `cut(runs) -> Iterator[Trace]`.

A view whose traces repeat within a run also has `tally`, which gives them with their `times`.
"""
