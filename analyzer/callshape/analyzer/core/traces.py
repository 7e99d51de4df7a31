"""Traces: sequences of named events, one at a time and as sets of distinct ones."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

Events = tuple[str, ...]
Value = None | bool | int | float | str
Values = Mapping[str, Value]
Pairs = frozenset[tuple[str, str]]
View = Literal["calls", "objects", "scenario"]

ORIGINS_KEPT = 5


class Site(NamedTuple):
    """A source line. The path is relative to the project's root where it lies within."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Subject(Struct, frozen=True):
    """What a set of traces, and so a model, is about: a function, a class or a program."""

    name: str = "traces"
    view: View | None = None  # None for traces that were read as plain sequences
    component: str = ""
    site: Site | None = None


class Trace(Struct, frozen=True, gc=False):
    id: str  # a test, a case, or `file:line`
    events: Events
    subject: Subject = Subject()
    positive: bool = True  # a negative trace shows what must not be accepted
    values: tuple[Values, ...] | None = None  # for each event
    sites: tuple[Site | None, ...] | None = None  # for each event, the line that made it
    concurrent: Pairs = frozenset()  # sorted pairs of events that overlapped in time
    partial: bool = False  # its run was not fully recorded, so events may be missing
    times: int = 1  # how many traces with this id it stands for


class TraceSet:
    """The distinct traces of one subject. Its size follows the behaviour, not the input."""

    def __init__(self, subject: Subject, traces: Iterable[Trace] = ()) -> None:
        self.subject = subject
        self.counts: dict[Events, int] = {}
        self.negatives: dict[Events, int] = {}
        self.origins: dict[Events, tuple[str, ...]] = {}  # the first few ids of each
        self.sites: dict[Events, tuple[Site | None, ...]] = {}  # as first seen
        self.valued: list[Trace] = []  # the traces that came with values, whole
        self.concurrent: set[tuple[str, str]] = set()
        self.gaps = False  # a recording lost calls, which may have been any subject's
        self.partial = 0  # how many of the traces are
        for trace in traces:
            self.add(trace)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def add(self, trace: Trace) -> None:
        events = trace.events
        if trace.values is not None:
            self.valued.append(trace)
        if not trace.positive:
            self.negatives[events] = self.negatives.get(events, 0) + trace.times
            return
        before = self.counts.get(events, 0)
        self.counts[events] = before + trace.times
        origins = self.origins.get(events, ()) if before else ()
        if len(origins) < ORIGINS_KEPT and trace.id not in origins:
            self.origins[events] = (*origins, trace.id)
            if trace.sites and not origins:
                self.sites[events] = trace.sites
        if trace.partial:
            self.partial += trace.times
        if trace.concurrent:
            self.concurrent |= trace.concurrent

    def extend(self, later: TraceSet) -> None:
        """Give the same result as adding the traces of `later` one by one."""
        for ours, theirs in (self.counts, later.counts), (self.negatives, later.negatives):
            for events, count in theirs.items():
                ours[events] = ours.get(events, 0) + count
        for events, origins in later.origins.items():
            joined = dict.fromkeys(self.origins.get(events, ()) + origins)
            self.origins[events] = tuple(joined)[:ORIGINS_KEPT]
        self.sites = later.sites | self.sites
        self.valued += later.valued
        self.concurrent |= later.concurrent
        self.gaps |= later.gaps
        self.partial += later.partial


def group(traces: Iterable[Trace]) -> list[TraceSet]:
    """Sort traces into one set for each subject, in order of name."""
    sets: dict[str, TraceSet] = {}
    for trace in traces:
        if (found := sets.get(trace.subject.name)) is None:
            found = sets[trace.subject.name] = TraceSet(trace.subject)
        found.add(trace)
    return [sets[name] for name in sorted(sets)]
