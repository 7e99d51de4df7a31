"""What is left of a stream of traces once it is judged. Tallies of separate files can be joined."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import nlargest
from typing import overload

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer.checking.traces.judge import Fault, Judge, Reason, Ruling
from callshape.analyzer.core.report import Verdict
from callshape.analyzer.core.traces import ORIGINS_KEPT, Subject, Trace

MOST_SURPRISES = 5

_LOWEST = -1.0, False


class Group(Struct):
    """The traces that have one fault. Only the shortest of them gets explained."""

    example: Trace
    reason: Reason
    count: int
    ids: tuple[str, ...]

    def extend(self, later: Group) -> None:
        ours, theirs = self.example.events, later.example.events
        if (len(theirs), theirs) < (len(ours), ours):
            self.example, self.reason = later.example, later.reason
        self.count += later.count
        if len(self.ids) < ORIGINS_KEPT:
            self.ids = tuple(dict.fromkeys(self.ids + later.ids))[:ORIGINS_KEPT]


class Tally(Struct):
    traces: int = 0
    unjudged: int = 0  # for lack of a model
    flagged: int = 0
    saw_values: bool = False
    groups: dict[Fault, Group] = {}
    unmodelled: dict[str, Subject] = {}
    surprising: list[tuple[str, Ruling]] = []  # a few ids, the most surprising first
    ids: list[str] = []  # of every trace, if that was asked for,
    rulings: list[Ruling] = []  # and for each its ruling, which equal traces share

    def extend(self, later: Tally) -> None:
        self.traces += later.traces
        self.unjudged += later.unjudged
        self.flagged += later.flagged
        self.saw_values |= later.saw_values
        for fault, group in later.groups.items():
            self._join(fault, group)
        self.unmodelled = later.unmodelled | self.unmodelled
        self.rank(later.surprising)
        self.ids += later.ids
        self.rulings += later.rulings

    def _join(self, fault: Fault, group: Group) -> None:
        if self.groups.setdefault(fault, group) is not group:
            self.groups[fault].extend(group)

    def note(self, trace: Trace, ruling: Ruling) -> None:
        if ruling.fault:
            example = replace(trace, events=ruling.events)
            self._join(ruling.fault, Group(example, ruling.reason, trace.times, (trace.id,)))

    def rank(self, later: Iterable[tuple[str, Ruling]]) -> tuple[float, bool]:
        """Keep the most surprising, and give the rank that a trace must now beat."""
        new = [pair for pair in later if pair not in self.surprising]
        best = self.surprising = nlargest(
            MOST_SURPRISES, self.surprising + new, key=lambda pair: _rank_of(pair[1])
        )
        return _rank_of(best[-1][1]) if len(best) == MOST_SURPRISES else _LOWEST


def _rank_of(ruling: Ruling) -> tuple[float, bool]:
    return ruling.surprise, ruling.flagged


def tally(judge: Judge, keep_each: bool, traces: Iterable[Trace]) -> Tally:
    result, bar = Tally(), _LOWEST
    models, by_order, total = judge.models, judge.by_order, 0
    for trace in traces:
        name, valued = trace.subject.name, trace.values is not None
        total += trace.times
        ruling = by_order(name, trace.events, trace.concurrent, trace.partial, valued)
        if ruling.fault:
            result.note(trace, ruling)
        if name not in models:
            result.unmodelled.setdefault(name, trace.subject)
            result.unjudged += trace.times
        elif valued:
            result.saw_values = True
            if by_values := judge.by_values(trace, ruling):
                result.note(trace, ruling := by_values)
        if ruling.flagged:
            result.flagged += trace.times
        if (ruling.surprise, ruling.flagged) > bar and (trace.id, ruling) not in result.surprising:
            bar = result.rank([(trace.id, ruling)])
        if keep_each:
            result.ids.append(trace.id)
            result.rulings.append(ruling)
    return replace(result, traces=total)


def verdict(findings: Mapping[Fault | None, str], id: str, ruling: Ruling) -> Verdict:
    return Verdict(id, ruling.flagged, ruling.model, ruling.surprise, findings.get(ruling.fault))


class Verdicts(Sequence[Verdict]):
    """Makes each verdict when it is asked for, so that a trace costs two pointers."""

    def __init__(
        self, ids: Sequence[str], rulings: Sequence[Ruling], findings: Mapping[Fault | None, str]
    ) -> None:
        self._ids, self._rulings, self._verdict = ids, rulings, partial(verdict, findings)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Verdict]:
        return map(self._verdict, self._ids, self._rulings)

    @overload
    def __getitem__(self, index: int) -> Verdict: ...
    @overload
    def __getitem__(self, index: slice) -> list[Verdict]: ...
    def __getitem__(self, index: int | slice) -> Verdict | list[Verdict]:
        if isinstance(index, slice):
            return list(map(self._verdict, self._ids[index], self._rulings[index]))
        return self._verdict(self._ids[index], self._rulings[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
