"""From paths to traces: the readers and a view, joined, and mapped over the files."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.core.traces import Trace, TraceSet, View, group
from callshape.analyzer.core.workers import spread
from callshape.analyzer.readers import ReadOptions, find_inputs, independent_parts, read_part
from callshape.analyzer.views.components import regroup
lazy from callshape.analyzer.readers import recording

BYTES_PER_SECOND = 10_000_000  # of reading, roughly

Part = tuple[Path, ...]  # files that must be read together
Components = Mapping[str, Sequence[str]]


class Source(Struct, frozen=True):
    """The traces in some files. Each iteration streams them anew."""

    paths: tuple[str | Path, ...]
    view: View | None = None  # for call trees; `calls` by default
    options: ReadOptions = ReadOptions()

    def __iter__(self) -> Iterator[Trace]:
        components = load_settings(Path()).components
        for part in self._parts():
            yield from self._traces(part, components, set(), in_order=True)

    def _parts(self) -> list[Part]:
        return independent_parts(find_inputs(self.paths), self.options)

    def _slices(self, part: Part) -> list[Part]:
        """A recording can be cut between runs, unless objects are followed across them."""
        if self.view == "objects" or not part[0].is_dir():
            return [part]
        return [(path,) for path in recording.parts(part[0])]

    def _traces(
        self, part: Part, components: Components, gaps: set[str], in_order: bool
    ) -> Iterator[Trace]:
        """`gaps` collects the ids of the runs that were not fully recorded."""
        for kind, items in groupby(read_part(part, self.options), type):
            if kind is not Run:
                yield from cast(Iterable[Trace], items)
                continue
            view = import_module(f"callshape.analyzer.views.{self.view or 'calls'}")
            runs = _noting_gaps(cast(Iterable[Run], items), gaps)
            cut = view.cut if in_order else getattr(view, "tally", view.cut)
            for trace in cut(regroup(runs, components)):
                yield replace(trace, partial=True) if trace.id in gaps else trace
        if gaps:
            message = f"calls may be missing in {counted(len(gaps), 'run')}, such as {min(gaps)!r}"
            warnings.warn(message, CallshapeWarning, stacklevel=2)


def _noting_gaps(runs: Iterable[Run], gaps: set[str]) -> Iterator[Run]:
    for run in runs:
        if not run.complete:
            gaps.add(run.id)
        yield run


def gather(traces: Iterable[Trace]) -> list[TraceSet]:
    """The distinct traces of each subject, in order of name."""
    joined: dict[str, TraceSet] = {}
    for sets, gaps in by_part(group, traces):
        for each in sets:
            each.gaps = gaps
            if joined.setdefault(each.subject.name, each) is not each:
                joined[each.subject.name].extend(each)
    if not joined:
        raise no_traces(traces)
    return [joined[name] for name in sorted(joined)]


def by_part[Result](
    work: Callable[[Iterable[Trace]], Result], traces: Iterable[Trace], in_order: bool = False
) -> Iterable[tuple[Result, bool]]:
    """Do the work on each part of the input, and tell whether it is a recording that lost calls.

    Unless `in_order`, equal traces of one run may come as one, with their `times`.
    """
    if not isinstance(traces, Source):
        return [(work(traces), False)]
    parts, seconds = list[Part](), list[float]()
    for part in traces._parts():
        parts += (slices := traces._slices(part))
        seconds += [sum(map(_size, part)) / len(slices) / BYTES_PER_SECOND] * len(slices)
    read = partial(traces._traces, components=load_settings(Path()).components, in_order=in_order)
    return spread(partial(_work_on, work, read, Path.cwd()), parts, seconds)


def _work_on[Result](
    work: Callable[[Iterable[Trace]], Result],
    read: Callable[..., Iterator[Trace]],
    home: Path,
    part: Part,
) -> tuple[Result, bool]:
    gaps: set[str] = set()
    if part[0].is_absolute() or Path.cwd() == home:
        result = work(read(part, gaps=gaps))
    else:  # a cluster's worker stands in another folder, which must not show in the ids
        traces = read(tuple(home / path for path in part), gaps=gaps)
        prefix = os.path.join(home, "")
        result = work(replace(trace, id=trace.id.removeprefix(prefix)) for trace in traces)
    return result, bool(gaps) and not (home / part[0]).is_file()  # a recording is a folder


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def no_traces(traces: Iterable[Trace]) -> CallshapeError:
    if not isinstance(traces, Source):
        return CallshapeError("there are no traces")
    view = f" in the {traces.view} view" if traces.view else ""
    return CallshapeError(f"there are no traces{view} in {', '.join(map(str, traces.paths))}")
