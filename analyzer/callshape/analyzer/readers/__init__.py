"""Turns files into traces or call trees, whatever their format.

`files` opens them, and `formats` tells which module reads each: one in `sequences`, in `tables`,
or `json_input`, which also leads to `spans`. Each such module has `read(source: Input)`, and is
imported when a file needs it. A `recording` is a folder, and `coq` goes by the file's ending.
"""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.files.folders import files_in, is_recording
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.formats import may_share_traces, reader_of
from callshape.analyzer.readers.options import ReadOptions

__all__ = ["ReadOptions", "find_inputs", "independent_parts", "read_part"]


def find_inputs(paths: Iterable[str | Path]) -> list[Path]:
    """The files and recordings behind some paths, in a fixed order."""
    files = [file for path in paths for file in files_in(Path(path))]
    for file in files if len(files) > 1 else ():
        if file.is_file() and not file.stat().st_size:
            Input(file, ReadOptions()).notice("the file is empty")
    return files


def independent_parts(files: Sequence[Path], options: ReadOptions) -> list[tuple[Path, ...]]:
    """Each file alone, but all span files together, since each service may write its own."""
    parts: list[list[Path]] = []
    spans: list[Path] = []
    for file in files:
        if len(files) > 1 and file.is_file() and may_share_traces(Input(file, options)):
            parts += [] if spans else [spans]
            spans.append(file)
        else:
            parts.append([file])
    return [tuple(part) for part in parts]


def read_part(part: Sequence[Path], options: ReadOptions) -> Iterator[Trace | Run]:
    if is_recording(part[0]):
        from callshape.analyzer.readers import recording

        yield from recording.read(part[0])
    elif part[0].suffix.lower() == ".v":
        from callshape.analyzer.readers import coq

        yield from coq.read(part[0])
    else:
        sources = [Input(path, options) for path in part]
        yield from import_module(f"{__name__}.{reader_of(sources[0])}").read(*sources)
