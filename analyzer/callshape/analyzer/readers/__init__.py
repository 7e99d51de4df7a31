"""Turns files into traces or call trees, whatever their format.

`formats` tells which module reads a file. Each such module has `read(source: Input)`, and is
imported when a file needs it.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.folders import files_in
from callshape.analyzer.readers.formats import reader_of
from callshape.analyzer.readers.options import ReadOptions
from callshape.analyzer.readers.streams import Input

__all__ = ["ReadOptions", "find_inputs", "read_input"]


def find_inputs(paths: Iterable[str | Path]) -> list[Path]:
    """The parts that can be read independently of each other, in a fixed order."""
    return [file for path in paths for file in files_in(Path(path))]


def read_input(path: Path, options: ReadOptions) -> Iterator[Trace | Run]:
    if path.suffix.lower() == ".v":
        from callshape.analyzer.readers import coq

        yield from coq.read(path)
    else:
        source = Input(path, options)
        yield from import_module(f"{__name__}.{reader_of(source)}").read(source)
