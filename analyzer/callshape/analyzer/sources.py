"""From paths to traces: the readers and a view, joined."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import cast

from msgspec import Struct

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.core.traces import Trace, TraceSet, View, group
from callshape.analyzer.readers import ReadOptions, find_inputs, read_input
from callshape.analyzer.views.components import regroup


class Source(Struct, frozen=True):
    """The traces in some files. Each iteration streams them anew."""

    paths: tuple[str | Path, ...]
    view: View | None = None  # for call trees; `calls` by default
    options: ReadOptions = ReadOptions()

    def __iter__(self) -> Iterator[Trace]:
        for path in find_inputs(self.paths):
            for kind, items in groupby(read_input(path, self.options), type):
                if kind is Run:
                    view = import_module(f"callshape.analyzer.views.{self.view or 'calls'}")
                    components = load_settings(Path()).components
                    yield from view.cut(regroup(cast(Iterable[Run], items), components))
                else:
                    yield from cast(Iterable[Trace], items)


def gather(traces: Iterable[Trace]) -> list[TraceSet]:
    """The distinct traces of each subject, in order of name."""
    if not (sets := group(traces)):
        raise no_traces(traces)
    return sets


def no_traces(traces: Iterable[Trace]) -> CallshapeError:
    if not isinstance(traces, Source):
        return CallshapeError("there are no traces")
    view = f" in the {traces.view} view" if traces.view else ""
    return CallshapeError(f"there are no traces{view} in {', '.join(map(str, traces.paths))}")
