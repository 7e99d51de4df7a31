"""Ranks what comes next after some events, in any model."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from callshape.analyzer.core.automaton import START, States
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import short
from callshape.analyzer.core.traces import Value, Values
from callshape.analyzer.readers.coq import steps

PARAMETERS_SHOWN = 5
_ASSIGNMENT = re.compile(r"([\w.]+)=(.*)", re.DOTALL)


class Choice(Struct, frozen=True):
    values: Values
    count: int


class Suggestion(Struct, frozen=True):
    event: str | None  # None for stopping here
    label: str
    probability: float
    count: int
    guard: str | None = None
    parameters: Sequence[Choice] = ()


class Departure(Struct, frozen=True):
    """The first event of a prefix that the model does not allow."""

    index: int
    known: bool  # the model has this event elsewhere
    expected: Sequence[str]
    similar: Sequence[str] = ()  # for an unknown event: names that may have been meant


class Advice(Struct, frozen=True):
    model: str
    title: str
    prefix: Sequence[str]
    after: Sequence[str]  # the part of the prefix that the suggestions follow
    suggestions: Sequence[Suggestion]
    departure: Departure | None = None


class _Given(NamedTuple):
    """An event as it was typed."""

    name: str
    meanings: Sequence[str]
    values: dict[str, Value]


def suggest(models: Sequence[Model], words: Sequence[str]) -> list[Advice]:
    """Advice from the models that fit the words best, the most used first.

    A word is an event's name, or `NAME=VALUE` for a value of the event before it.
    """
    prefixes = [(model, _understand(model, words)) for model in models]
    most = max(_known(prefix) for _, prefix in prefixes)
    if words and not most:
        similar = _similar(words[0], models)
        hint = f"; did you mean {' or '.join(similar)}?" if similar else ""
        raise CallshapeError(f"no model has an event {words[0]!r}{hint}")
    prefixes.sort(key=lambda pair: -pair[0].traces)
    advice = [_advise(model, prefix) for model, prefix in prefixes if _known(prefix) == most]
    return [each for each in advice if not each.departure] or advice


def _known(prefix: Sequence[_Given]) -> int:
    return sum(bool(given.meanings) for given in prefix)


def _understand(model: Model, words: Sequence[str]) -> list[_Given]:
    spellings: dict[str, list[str]] = defaultdict(list)
    for event in sorted(model.automaton.events):
        for spelling in _spellings(model, event):
            spellings[spelling].append(event)
    prefix: list[_Given] = []
    for word in words:
        if word in model.automaton.events:
            prefix.append(_Given(word, [word], {}))
        elif word in spellings:
            prefix.append(_Given(word, spellings[word], {}))
        elif prefix and (assignment := _ASSIGNMENT.fullmatch(word)):
            prefix[-1].values[assignment[1]] = _value(assignment[2])
        elif _is_coq(model) and (taken := steps(word)):
            known = model.automaton.events
            prefix += (_Given(s.text, [*{s.event} & known], dict(s.values)) for s in taken)
        else:
            prefix.append(_Given(word, [], {}))
    return prefix


def _is_coq(model: Model) -> bool:
    return any("p1" in parameters.values for parameters in model.parameters)


def _spellings(model: Model, event: str) -> set[str]:
    """`shop:Cart.add` also goes by `Cart.add` and `add`, with its outcome or without."""
    names = {event, short(event), short(event).rpartition(".")[2], event.rpartition(": ")[2]}
    if model.subject.view == "objects":
        names |= {re.split(r"[^\w.<>]", name)[0] for name in names - {event}}
    return names


def _value(text: str) -> Value:
    try:
        value: Value = msgspec.json.decode(text, type=Value)
    except (msgspec.DecodeError, UnicodeError):
        return {"True": True, "False": False, "None": None}.get(text, text)
    return value


def _advise(model: Model, prefix: Sequence[_Given]) -> Advice:
    names = [given.name for given in prefix]
    states, departure, after = frozenset([START]), None, names
    for index, given in enumerate(prefix):
        if not (following := _step(model, states, given)):
            expected = [s.label for s in _rank(model, states) if s.event is not None]
            similar = [] if given.meanings else _similar(given.name, [model])
            departure, after = (
                Departure(index, bool(given.meanings), expected, similar),
                names[:index],
            )
            if ending := _longest_ending(model, prefix):
                states, after = ending[1], names[ending[0] :]
            break
        states = following
    return Advice(model.name, model.title, names, after, _rank(model, states), departure)


def _step(model: Model, states: Iterable[int], given: _Given) -> States:
    step = model.automaton.step
    return frozenset(s for e in given.meanings for s in step(states, e, given.values or None))


def _longest_ending(model: Model, prefix: Sequence[_Given]) -> tuple[int, States] | None:
    """Where the longest ending begins that is a path from any state, and where it leads."""
    begun: dict[int, int] = {}  # for each state, the earliest start of a path to it
    for index, given in enumerate(prefix):
        before, begun = begun, {}
        for state in range(model.automaton.size):
            for target in _step(model, [state], given):
                begun[target] = min(begun.get(target, index), before.get(state, index))
    if not begun:
        return None
    first = min(begun.values())
    return first, frozenset(state for state, start in begun.items() if start == first)


def _rank(model: Model, states: States) -> list[Suggestion]:
    automaton = model.automaton
    counts: Counter[str | None] = Counter()
    guards: dict[str | None, list[object]] = defaultdict(list)
    for state in sorted(states):
        if state in automaton.accepting:
            counts[None] += automaton.accepting[state]
        for transition in (t for group in automaton.out[state].values() for t in group):
            counts[transition.event] += transition.count
            guards[transition.event].append(transition.guard)
    choices, total = _choices(model, states), counts.total()
    return [
        Suggestion(
            event,
            "(end)" if event is None else model.label(event),
            count / total if total else 1 / len(counts),
            count,
            " or ".join(dict.fromkeys(map(str, guards[event]))) or None
            if None not in guards[event]
            else None,
            choices.get(event, ()),
        )
        for event, count in sorted(counts.items(), key=lambda item: (-item[1], item[0] or ""))
    ]


def _choices(model: Model, states: States) -> dict[str | None, list[Choice]]:
    """For each event, its commonest values in these states."""
    found: dict[tuple[str, str], Choice] = {}
    for entry in model.parameters:
        if entry.source in states:
            key = entry.event, repr(entry.values)
            found[key] = Choice(
                entry.values, entry.count + (found[key].count if key in found else 0)
            )
    choices: dict[str | None, list[Choice]] = defaultdict(list)
    for (event, _), choice in sorted(found.items(), key=lambda item: -item[1].count):
        choices[event].append(choice)
    return {event: best[:PARAMETERS_SHOWN] for event, best in choices.items()}


def _similar(name: str, models: Sequence[Model]) -> list[str]:
    names = {s for model in models for e in model.automaton.events for s in _spellings(model, e)}
    return difflib.get_close_matches(name, sorted(names), n=2)
