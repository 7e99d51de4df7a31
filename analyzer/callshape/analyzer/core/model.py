"""A model: an automaton, with the rules and the evidence behind it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.habits import Habits
from callshape.analyzer.core.names import matches, short, shorten
from callshape.analyzer.core.parameters import Parameters
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.tolerance import Tolerance
from callshape.analyzer.core.traces import Events, Site, Subject

_CLASS = re.compile(r"^\w+\.(?=[a-zA-Z]\w*(=|$))")


class Example(Struct, frozen=True, omit_defaults=True):
    """A distinct training trace, kept to show where a transition comes from."""

    events: Events
    count: int
    origins: tuple[str, ...] = ()
    sites: tuple[Site | None, ...] = ()


class Model(Struct, frozen=True, dict=True, omit_defaults=True):
    subject: Subject
    automaton: Automaton
    rules: tuple[Rule, ...] = ()  # those that steered, or would have
    traces: int = 0  # how many it was learned from
    examples: tuple[Example, ...] = ()
    findings: tuple[Finding, ...] = ()  # notes on the training traces: `suspect`, `spurious`
    concurrent: tuple[tuple[str, str], ...] = ()  # events whose order means nothing
    partial: bool = False  # learned from runs that were not fully recorded
    parameters: tuple[Parameters, ...] = ()  # common values, if values were read
    habits: Habits | None = None  # for a corpus so varied that new traces seldom fit
    tolerance: Tolerance | None = None  # without one, every trace that does not fit is flagged

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def title(self) -> str:
        return short(self.name) if self.subject.view else self.name

    @cached_property
    def rules_by_premise(self) -> dict[str, list[Rule]]:
        """By the first event of the premise: a trace without it cannot break them."""
        rules: dict[str, list[Rule]] = {}
        for rule in self.rules:
            rules.setdefault(rule.pre[0], []).append(rule)
        return rules

    def about(self, sentence: str) -> str:
        """The sentence, led by the function or class that it is about."""
        return f"in {self.title}, {sentence}" if self.subject.component else sentence

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels = shorten(self.automaton.events)
        if self.subject.view != "objects":
            return labels
        # That a method returns None is news only if it can return something else.
        answers = Counter(e.partition("=")[0] for e in labels if not e.endswith("=raised"))
        return {
            event: label.removesuffix("=None") if answers[event.partition("=")[0]] == 1 else label
            for event, label in labels.items()
        }

    @cached_property
    def _words(self) -> dict[str, str]:
        """In a sequence, a method goes without its class wherever that leaves it clear."""
        bare = {e: _CLASS.sub("", self.label(e)) if short(e) != e else e for e in self._labels}
        uses = Counter(bare.values())
        return {event: word for event, word in bare.items() if uses[word] == 1}

    def label(self, event: str) -> str:
        """An event's name for display."""
        if not self.subject.view:
            return event
        if event in self._labels:
            return self._labels[event]
        return event if short(event) in self._labels.values() else short(event)

    def spell(self, events: Events, around: int = 0, width: int = 24) -> str:
        """A sequence for display. A long one is cut to the part around one index."""
        first = max(0, min(around - width // 2, len(events) - width))
        known = self._words if self.subject.view else {}
        words = [known.get(event) or self.label(event) for event in events[first : first + width]]
        separator = ", " if any(" " in word for word in words) else " "
        words = ["..."] * (first > 0) + words + ["..."] * (first + width < len(events))
        return separator.join(words) or "(nothing)"


def named(models: Iterable[Model], pattern: str) -> list[Model]:
    if not (found := [model for model in models if matches(model.name, pattern)]):
        raise CallshapeError(f"no model's name matches {pattern!r}")
    return found
