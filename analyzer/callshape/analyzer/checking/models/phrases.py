"""Says in plain words how one sequence differs from a similar one."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from callshape.analyzer.core.calls import RAISE, UNFINISHED
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import joined
from callshape.analyzer.core.traces import Events

NAMED = 3  # the most names in one sentence
COMPARED = 400  # the most events whose order is compared pair by pair

_ENDINGS = {RAISE: "raises", UNFINISHED: "is left unfinished"}


class Contrast(NamedTuple):
    """What a sequence does, and the one that it is set against does not."""

    kind: str
    phrase: str  # to follow a subject: `calls close before flush`
    cause: Hashable  # the same wherever in a sequence it happens, and from either side
    inverted: frozenset[tuple[str, str]] = frozenset()  # sorted pairs that changed places


def listed(names: Sequence[str]) -> str:
    """`a, b and c`, or `a, b, c and 4 more`."""
    if len(names) > NAMED + 1:
        names = [*names[:NAMED], f"{len(names) - NAMED:,} more"]
    return joined(names)


def actor(model: Model) -> str:
    """Who it is that takes the model's steps."""
    names = {"calls": model.title, "objects": f"a {model.title}", "scenario": "a run"}
    return names.get(model.subject.view or "", "a trace")


def does(model: Model, events: Iterable[str]) -> str:
    """`calls flush and raises`"""
    if model.subject.view != "calls":
        return f"has {_names(model, events)}"
    events = list(events)
    calls = _names(model, (event for event in events if event not in _ENDINGS))
    endings = [verb for event, verb in _ENDINGS.items() if event in events]
    return " and ".join([f"calls {calls}"] * bool(calls) + endings)


def step_change(model: Model, lost: Sequence[str], new: Sequence[str]) -> str:
    parts = [(when, steps) for when, steps in (("no longer", lost), ("now", new)) if steps]
    if model.subject.view == "calls":
        return f"{model.title} " + ", and ".join(f"{when} {does(model, s)}" for when, s in parts)
    whom = f" to {actor(model)}" if model.subject.view == "objects" else ""
    clauses = (f"{_names(model, s)} {when} happen{'s' * (len(s) == 1)}" for when, s in parts)
    return ", and ".join(clauses) + whom


def _names(model: Model, events: Iterable[str]) -> str:
    return listed([model.label(event) for event in events])


def first_difference(a: Events, b: Events) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))


def differing(events: Events, other: Events) -> Events:
    """What is left of `events` without the start and the end that it shares with `other`."""
    start = first_difference(events, other)
    return events[start : len(events) - first_difference(events[start:][::-1], other[start:][::-1])]


def contrast(model: Model, events: Events, other: Events) -> Contrast:
    more, fewer = Counter(events) - Counter(other), Counter(other) - Counter(events)
    at = first_difference(events, other)
    cause = frozenset([frozenset(more), frozenset(fewer)])
    where = f"after {model.label(events[at - 1])}" if at else "at the start"
    if more and fewer:
        return Contrast("path", f"{does(model, more)} in place of {_names(model, fewer)}", cause)
    if more and more.keys() <= set(other):
        return Contrast("repeat", f"repeats {_names(model, more)}", cause)
    if more:
        return Contrast("path", f"{does(model, more)} {where}", cause)
    if fewer and fewer.keys() <= set(events):
        event = next(iter(fewer))
        times = {1: "only once", 2: "only twice"}.get(events.count(event), "less often")
        return Contrast("repeat", f"{does(model, [event])} {times}", cause)
    if fewer:
        return Contrast("skip", f"skips {_names(model, fewer)} {where}", cause)
    inverted = _inverted(events[at : at + COMPARED], other[at : at + COMPARED])
    phrase = f"{does(model, [events[at]])} before {model.label(other[at])}"
    return Contrast("order", phrase, inverted, inverted)


def _inverted(events: Events, other: Events) -> frozenset[tuple[str, str]]:
    places: dict[str, deque[int]] = defaultdict(deque)
    for index, event in enumerate(other):
        places[event].append(index)
    moved = [(places[e].popleft() if places[e] else len(other), e) for e in events]
    return frozenset((min(a, b), max(a, b)) for (i, a), (j, b) in combinations(moved, 2) if i > j)
