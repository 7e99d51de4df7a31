"""Proof steps with holes in place of the names that belong to one goal.

`rewrite <- IHl` becomes "rewrite <- (an induction hypothesis that is an equation)", and
`intros x [H1 H2]` becomes `intros ? [? ?]`, which can clash with no name.
"""

import re
from collections.abc import Container, Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from callshape.analyzer.proofs.goals import Goal, Kind
from callshape.analyzer.readers.coq import Step
from callshape.analyzer.readers.coq_script import NAME

_TOKEN = re.compile(rf"({NAME}|[][();|%,])")
_NAMING = {"intro", "intros", "as", "eqn"}
_AFTER_NAMING = {";", "in", "using", "by", "with", "at", "until", "after", "before"}
_ONLY_NAMES = re.compile(r" as \[[?| ]*\](?!\s*[%\]])|(?<=\bintro) \?")
# Steps that give up, skip a check or reach outside Coq. A string could be a file or a command.
_FORBIDDEN = re.compile(
    r'admit|give_up|shelve|_no_check|native_|external|psatz|\bsos|"', re.IGNORECASE
)
_CHOICES = 6  # for a hole, at most
_FILLINGS = 12


class Template(NamedTuple):
    event: str
    parts: tuple[str | int, ...]  # text, and the numbers of holes
    holes: tuple[Kind, ...] = ()

    def fillings(self, goal: Goal) -> list[tuple[float, str]]:
        """The step with the goal's names in its holes, each with a share of at most 1."""
        count = _CHOICES if len(self.holes) < 3 else 3 if len(self.holes) < 6 else 1
        choices = [_choices(kind, goal)[:count] for kind in self.holes]
        found = []
        for choice in product(*choices):
            names = [name for _, name in choice]
            if len(set(names)) == len(names):
                text = "".join(p if isinstance(p, str) else names[p] for p in self.parts)
                found.append((prod(share for share, _ in choice), text))
        return sorted(found, key=lambda filling: -filling[0])[:_FILLINGS]

    def frame(self, names: Container[str]) -> Frame | None:
        """The template without its one parameter that is among `names`, if there is just one."""
        places = [n for n, part in enumerate(self.parts) if n and part in names]
        if len(places) != 1:
            return None
        return Frame(self.event, self.parts[: places[0]], self.parts[places[0] + 1 :], self.holes)


class Frame(NamedTuple):
    """A template with a gap for the name of a lemma or a constant."""

    event: str
    before: tuple[str | int, ...]
    after: tuple[str | int, ...]
    holes: tuple[Kind, ...]

    def around(self, name: str) -> Template:
        return Template(self.event, (*self.before, name, *self.after), self.holes)


def template(step: Step, goal: Goal) -> Template | None:
    """The template of a step that was taken on a goal, unless no proof may use it."""
    if _FORBIDDEN.search(step.text):
        return None
    text = step.text.removeprefix("try ")  # a step that does nothing is of no use to a search
    first, *rest = filter(None, _TOKEN.split(_ONLY_NAMES.sub("", "".join(_unnamed(text)))))
    numbers = {name: n for n, name in enumerate(dict.fromkeys(t for t in rest if t in goal.kinds))}
    parts = first, *(numbers.get(token, token) for token in rest)
    return Template(step.event, parts, tuple(goal.kinds[name] for name in numbers))


def _unnamed(text: str) -> Iterator[str]:
    """The tokens of a step, with `?` for each name that it introduces."""
    depth, naming_at, in_term = 0, None, False
    for token in filter(None, _TOKEN.split(text)):
        depth += (token in "([") - (token in ")]")
        if naming_at is not None and (
            depth < naming_at or token in _AFTER_NAMING or (token in "|," and depth == naming_at)
        ):
            naming_at = None
        if token in _NAMING:
            naming_at = depth
        is_name = token != "_" and token not in _NAMING and re.fullmatch(NAME, token)
        yield "?" if is_name and naming_at is not None and not in_term else token
        in_term = token == "%"


def _choices(wanted: Kind, goal: Goal) -> list[tuple[float, str]]:
    """The goal's names that could stand in a hole, best first. The latest wins a tie."""
    fits = [(_fit(wanted, kind, name, goal), name) for name, kind in reversed(goal.kinds.items())]
    scale = max(1.0, sum(fit for fit, _ in fits)) ** 0.5
    return sorted(((fit / scale, name) for fit, name in fits if fit), key=lambda c: -c[0])


def _fit(wanted: Kind, kind: Kind, name: str, goal: Goal) -> float:
    if wanted.is_fact != kind.is_fact:
        return 0.0
    if kind.is_fact:
        return prod(1.0 if a == b else 0.25 for a, b in zip(wanted, kind, strict=True))
    mentioned = 1.0 if name in goal.words else 0.5 if name in goal.fact_words else 0.2
    return mentioned * (1.0 if wanted == kind else 0.05)
