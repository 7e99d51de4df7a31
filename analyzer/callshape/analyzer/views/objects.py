"""One trace for each object: the public calls made on it from outside, with their outcomes."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache

from callshape.analyzer.core.calls import Call, Function, Outcome, Receiver, Run
from callshape.analyzer.core.names import is_private
from callshape.analyzer.core.traces import Site, Subject, Trace, Values

LONG_WAY = 16

Within = dict[Call, dict[Receiver | None, bool]]  # whether an open call lies below one on an object


class _Life:
    __slots__ = ("events", "open", "origin", "sites", "values")

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.open = 0  # calls on the object that have not ended
        self.events: list[str] = []
        self.sites: list[Site | None] = []
        self.values: dict[int, Values] = {}

    def traces(self, receiver: Receiver) -> Iterator[Trace]:
        """Its trace, if anything was called on it from outside."""
        indices, subject = range(len(self.events)), _subject(receiver.type)
        values = tuple(self.values.get(i, {}) for i in indices) if self.values else None
        if self.events:
            yield Trace(self.origin, tuple(self.events), subject, True, values, tuple(self.sites))


def cut(runs: Iterable[Run]) -> Iterator[Trace]:
    lives: dict[Receiver, _Life] = {}  # across runs, as a fixture can outlive a test
    slots: dict[Call, int] = {}  # where each open call from outside stands in its trace
    within: Within = {}
    for run in runs:
        for call in run.calls:
            if within:
                within.pop(call, None)
            if (receiver := call.receiver) is None:
                continue
            if (life := lives.get(receiver)) is None:
                life = lives[receiver] = _Life(run.id)
                if (gone := receiver.replaces) and gone in lives and not lives[gone].open:
                    yield from lives.pop(gone).traces(gone)
            if call.outcome is None:
                if _is_public(call.function) and not (life.open and _from_within(call, within)):
                    slots[call] = len(life.events)
                    life.events.append(call.function.name)
                    life.sites.append(call.site or call.function.site)
                life.open += 1
                continue
            life.open -= 1
            if (slot := slots.pop(call, None)) is not None:
                life.events[slot] = _event(call.function.name, call.outcome)
                if call.values is not None:
                    life.values[slot] = call.values
    for receiver, life in lives.items():
        yield from life.traces(receiver)


def _from_within(call: Call, within: Within) -> bool:
    """A long way up is remembered, or deep recursion would take quadratic time."""
    receiver, caller, way = call.receiver, call.caller, []
    while caller is not None and caller.receiver is not receiver:
        if caller in within and receiver in within[caller]:
            break
        way.append(caller)
        caller = caller.caller
    answer = caller is not None and (caller.receiver is receiver or within[caller][receiver])
    for each in way if len(way) > LONG_WAY else ():
        within.setdefault(each, {})[receiver] = answer
    return answer


@cache
def _is_public(function: Function) -> bool:
    private = is_private(function.name.rpartition(".")[2])
    return function.kind in ("function", "property") and not private


@cache
def _event(name: str, outcome: Outcome) -> str:
    plain = outcome in ("returned", "unfinished") or (outcome, name[-9:]) == ("None", ".__init__")
    return sys.intern(name if plain else f"{name}={outcome}")


@cache
def _subject(type_name: str) -> Subject:
    return Subject(type_name, "objects", type_name)
