"""Ranks what comes next after some events, in any model."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from callshape.analyzer.core.automaton import START, Transition
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.guards import Guard
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import short
from callshape.analyzer.core.traces import Value, Values
from callshape.analyzer.readers.coq import Step, steps

PARAMETERS_SHOWN = 5
_FAINT = 1e-200  # keeps a possible state from being rounded away on a long prefix

Odds = dict[int, float]  # how likely the model is to be in each state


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
    value_names = {name for parameters in model.parameters for name in parameters.values}
    for word in words:
        if exact := [e for e in spellings.get(word, ()) if word in (e, model.label(e))]:
            prefix.append(_Given(word, exact, {}))
        elif word in spellings:
            prefix.append(_Given(word, spellings[word], {}))
        elif prefix and "=" in word and (name := word.partition("=")[0]) in value_names:
            prefix[-1].values[name] = _value(word.partition("=")[2])
        elif "p1" in value_names and (taken := steps(word)):  # a model of Coq proofs
            prefix += (_coq_step(model, step, value_names) for step in taken)
        else:
            prefix.append(_Given(word, [], {}))
    return prefix


def _coq_step(model: Model, step: Step, value_names: set[str]) -> _Given:
    """A step with parameters spells them all out, so those that it lacks are missing."""
    values = {**dict.fromkeys(value_names), **step.values} if step.values else {}
    return _Given(step.text, [*{step.event} & model.automaton.events], values)


def _spellings(model: Model, event: str) -> set[str]:
    """`shop:Cart.add` also goes by `Cart.add` and `add`, with its outcome or without."""
    names = {event, short(event), short(event).rpartition(".")[2], event.rpartition(": ")[2]}
    if model.subject.view == "objects":
        names |= {name.partition("=")[0] for name in names}
    return names


def _value(text: str) -> Value:
    try:
        value: Value = msgspec.json.decode(text, type=Value)
    except msgspec.DecodeError, UnicodeError:
        return {"True": True, "False": False, "None": None}.get(text, text)
    return value


def _advise(model: Model, prefix: Sequence[_Given]) -> Advice:
    names = [given.name for given in prefix]
    taken, odds = _follow(model, {START: 1.0}, prefix)
    suggestions = _rank(model, odds)
    if taken == len(prefix):
        return Advice(model.name, model.title, names, names, suggestions)
    stray, expected = prefix[taken], [s.label for s in suggestions if s.event is not None]
    similar = [] if stray.meanings else _similar(stray.name, [model])
    departure, after = Departure(taken, bool(stray.meanings), expected, similar), names[:taken]
    if (start := _longest_ending(model, prefix)) is not None:
        anywhere = {state: _visits(model, state) for state in range(model.automaton.size)}
        _, odds = _follow(model, anywhere, prefix[start:])
        after, suggestions = names[start:], _rank(model, odds)
    return Advice(model.name, model.title, names, after, suggestions, departure)


def _moves(model: Model, state: int, given: _Given) -> Iterator[Transition]:
    for event in given.meanings:
        for move in model.automaton.out[state].get(event, ()):
            if move.guard is None or _may_hold(move.guard, given.values):
                yield move


def _may_hold(guard: Guard, values: Values) -> bool:
    """A value that was not given could be anything."""
    return any(
        all(c.holds(values) for c in case if values.keys() >= set(c.names)) for case in guard.cases
    )


def _options(model: Model, state: int) -> Iterator[tuple[str | None, int, Guard | None]]:
    """What was done in a state, and how often."""
    if state in model.automaton.accepting:
        yield None, model.automaton.accepting[state], None
    for moves in model.automaton.out[state].values():
        yield from ((move.event, move.count, move.guard) for move in moves)


def _visits(model: Model, state: int) -> float:
    return sum(count or 1 for _, count, _ in _options(model, state))


def _follow(model: Model, odds: Odds, prefix: Sequence[_Given]) -> tuple[int, Odds]:
    """How many of the events the model allows, and how likely each state is after those."""
    for index, given in enumerate(prefix):
        following: Odds = defaultdict(float)
        for state, chance in odds.items():
            share = chance / (_visits(model, state) or 1)
            for move in _moves(model, state, given):
                following[move.target] += share * (move.count or 1)
        if not (total := sum(following.values())):
            return index, odds
        odds = {state: max(chance / total, _FAINT) for state, chance in following.items()}
    return len(prefix), odds


def _longest_ending(model: Model, prefix: Sequence[_Given]) -> int | None:
    """Where the longest ending of the prefix begins that is a path from some state."""
    begun: dict[int, int] = {}  # for each state, the earliest start of a path to it
    for index, given in enumerate(prefix):
        before, begun = begun, {}
        for state in range(model.automaton.size):
            for move in _moves(model, state, given):
                begun[move.target] = min(begun.get(move.target, index), before.get(state, index))
    return min(begun.values(), default=None)


def _rank(model: Model, odds: Odds) -> list[Suggestion]:
    chances: dict[str | None, float] = defaultdict(float)
    counts: Counter[str | None] = Counter()
    guards: dict[str | None, set[Guard | None]] = defaultdict(set)
    for state, chance in sorted(odds.items()):
        visits = _visits(model, state)
        for event, count, guard in _options(model, state):
            chances[event] += chance * (count or 1) / visits
            counts[event] += count
            guards[event].add(guard)
    choices = _choices(model, odds)
    return [
        Suggestion(
            event,
            "(end)" if event is None else model.label(event),
            chances[event],
            counts[event],
            _condition(guards[event]),
            choices.get(event, ()),
        )
        for event in sorted(chances, key=lambda e: (-round(chances[e], 9), e or ""))
    ]


def _condition(guards: set[Guard | None]) -> str | None:
    """An event's one guard. Several say where its values lead, not whether it can happen."""
    first, *others = guards
    return None if others or first is None else str(first)


def _choices(model: Model, states: Container[int]) -> dict[str | None, list[Choice]]:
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
