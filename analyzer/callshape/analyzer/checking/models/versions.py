"""One version of a model, seen against the other: what it alone does, with examples."""

from collections.abc import Iterator, Set
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from callshape.analyzer.checking.models.language import Routes, difference, without
from callshape.analyzer.checking.traces.reordering import fitting_order
from callshape.analyzer.checking.traces.repair import Edit, smallest_edit
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.model import Example, Model
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, Site
from callshape.analyzer.mining.steering import broken_rules

CAUSES = 10  # of each sort, for each version
TRIED = 200  # sequences that are looked at for further causes
TRIED_EVENTS = 200_000
READABLE = 24  # the longest recorded trace that is shown in place of a shortest sequence


class Steps(NamedTuple):
    """Steps that only one version takes, and that occur together."""

    events: list[str]
    path: Events
    example: Example | None

    @property
    def site(self) -> Site | None:
        if not (self.example and self.example.sites and self.events[0] in self.example.events):
            return None
        return self.example.sites[self.example.events.index(self.events[0])]


class Version:
    def __init__(self, model: Model, other: Model, ignored: Set[str]) -> None:
        ours, theirs = model.automaton, other.automaton
        self.model, self.other = model, other
        self.steps = ours.events - theirs.events - ignored
        self.hidden = (theirs.events - ours.events) | ignored
        # The sequences of this version alone that no lost or new step explains.
        self.rest, self.whole = difference(ours, theirs, self.steps, self.hidden)
        self.concurrent = {*model.concurrent, *other.concurrent}

    @cached_property
    def step_groups(self) -> list[Steps]:
        if not self.steps:
            return []
        examples = {event: e for e in reversed(self._examples) for event in e.events}
        routes, left = Routes(self.model.automaton), set(self.steps)
        groups: list[Steps] = []
        for t in routes.nearest_first():
            if t.event in left:
                example = examples.get(t.event)
                readable = example and len(example.events) <= READABLE
                path = example.events if example and readable else routes.through(t)
                group = [event for event in dict.fromkeys(path) if event in left]
                if len(groups) == CAUSES - 1:
                    group += sorted(left.difference(group))
                left.difference_update(group)
                groups.append(Steps(group, path, example))
        return groups

    def departures(self) -> Iterator[tuple[Events, Example | None]]:
        """For each way of leaving the other version: a shortest sequence, and a recorded one."""
        if not self.rest.accepting:
            return
        recorded = [e for e in self._examples if self.rest.accepts(e.events)]
        examples = {self._way(e.events): e for e in reversed(recorded)}
        for path in islice(self._tour(), 2 * CAUSES):
            yield path, examples.pop(self._way(path), None)
        yield from ((example.events, example) for example in islice(examples.values(), CAUSES))

    def twin(self, example: Example | None) -> Events | None:
        """What this version alone did in the test or run of an example from the other one."""
        if example is None or len(example.events) > READABLE:
            return None
        twins = [e.events for e in self._examples if not {*e.origins}.isdisjoint(example.origins)]
        twins = [events for events in twins if not self.other.automaton.accepts(events)]
        return twins[0] if len(twins) == 1 else None

    def _tour(self) -> Iterator[Events]:
        ways, room = set(), TRIED_EVENTS
        for path in islice(Routes(self.rest).tour(), TRIED):
            if (way := self._way(path)) not in ways:
                ways.add(way)
                yield path
            if (room := room - len(path)) < 0:
                return

    def _way(self, path: Events) -> Events:
        at = self.departure(path)
        return ("", *path, "")[at : at + 2]

    def departure(self, path: Events) -> int:
        return _departure(self.other.automaton, path)

    def only_interleaves(self, path: Events) -> bool:
        """Whether the other version has the path, with concurrent events in another order."""
        return bool(self.concurrent) and (
            fitting_order(self._other_as_shown, self.shown(path), self.concurrent) is not None
        )

    @cached_property
    def _other_as_shown(self) -> Automaton:
        return without(self.other.automaton, self.hidden)

    def shown(self, path: Events) -> Events:
        return tuple(event for event in path if event not in self.hidden)

    @cached_property
    def _examples(self) -> list[Example]:
        return sorted(self.model.examples, key=lambda example: len(example.events))

    @cached_property
    def has_all_traces(self) -> bool:
        """Whether the examples are all that it was learned from, so that the rest is inferred."""
        return 0 < self.model.traces == sum(example.count for example in self.model.examples)

    @cached_property
    def rules_of_other(self) -> list[Rule]:
        """The other version's rules about shared steps that hold on all its paths."""
        rules = [
            rule
            for rule in self.other.rules
            if self.hidden.isdisjoint(events := rule.pre + rule.post)
            and (min(events), max(events)) not in self.concurrent
        ]
        unkept = set(broken_rules(self.other.automaton, rules)) if rules else ()
        return sorted((r for r in rules if r not in unkept), key=lambda rule: -rule.support)

    @cached_property
    def broken(self) -> list[Rule]:
        """Those of them that the rest breaks."""
        return broken_rules(self.rest, self.rules_of_other) if self.rest.accepting else []


def nearest(automaton: Automaton, path: Events) -> tuple[Events, int] | None:
    """The accepted sequence that is fewest edits away, and their number. None if all are far."""
    if not automaton.accepting:
        return None
    edits = smallest_edit(automaton, path, _departure(automaton, path))
    return None if edits is None else (_edited(path, edits), len(edits))


def _departure(automaton: Automaton, path: Events) -> int:
    position = automaton.position()
    for index, event in enumerate(path):
        if not (position := position[event]).states:
            return index
    return len(path)


def _edited(path: Events, edits: list[Edit]) -> Events:
    events = list(path)
    for action, at, event in reversed(edits):
        if action == "swap":
            events[at : at + 2] = events[at + 1], events[at]
        else:
            events[at : at + (action != "insert")] = [] if action == "remove" else [event]
    return tuple(events)
