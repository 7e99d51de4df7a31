"""Sorts the uses of one event into cells, by what their values say about their neighbours.

The paper's classifier predicts the next event. Values that record a program's state, such as
`ignition`, often say nothing of what comes next and much of what came before. So each leaf is
split further where its values rule out a previous event.
"""

from collections import Counter
from collections.abc import Sequence
from math import lgamma, log

import numpy as np

from callshape.analyzer.core.guards import Case, Guard
from callshape.analyzer.core.traces import Values
from callshape.analyzer.mining.guards.columns import Column, columns_of
from callshape.analyzer.mining.guards.conditions import guard_for, tightened
from callshape.analyzer.mining.guards.examples import Classify, Examples, Leaf

CHANCE = 0.05  # that a label is absent from some examples by accident


class Cells:
    """The cells of one event, numbered from 0. One alone means that it has no guards."""

    def __init__(
        self, before: Column[str], values: Sequence[Values], after: Column[str], classify: Classify
    ) -> None:
        columns = columns_of(values)
        future, past = Examples(columns, after), Examples(columns, before, wary=True)
        # In order of content, so that a sample of them does not depend on the order of the traces.
        rows = np.lexsort(
            [*(column.codes for column in columns.values()), before.codes, after.codes]
        )
        self.cases: list[list[Case]] = []
        self.of_use = np.zeros(len(rows), np.intp)
        # For each cell, the next events that it allows; None if it rules out none.
        self.allowed: list[frozenset[str] | None] = []
        for alike in _grouped(future, classify(future, rows), by_majority=True):
            inside = future.count(np.concatenate([leaf.rows for leaf in alike]))
            strict = _rules_out(inside, future.count(rows) - inside)
            twigs = [
                Leaf(leaf.case + twig.case, twig.rows)
                for leaf in alike
                for twig in classify(past, leaf.rows)
            ]
            for cell in _grouped(past, twigs, by_majority=False):
                self._add(cell, frozenset(inside) if strict else None)

    def _add(self, leaves: Sequence[Leaf], allowed: frozenset[str] | None) -> None:
        for leaf in leaves:
            self.of_use[leaf.rows] = len(self.cases)
        self.cases.append([tightened(leaf.case) for leaf in leaves])
        self.allowed.append(allowed)

    def find(self, values: Values) -> int | None:
        """The cell that some values lie in."""
        guards = (Guard(tuple(cases)) for cases in self.cases)
        return next((cell for cell, guard in enumerate(guards) if guard.holds(values)), None)

    def guard(self, chosen: frozenset[int]) -> Guard | None:
        inside: list[Case] = []
        outside: list[Case] = []
        for cell, cases in enumerate(self.cases):
            (inside if cell in chosen else outside).extend(cases)
        return guard_for(inside, outside)


def _grouped(examples: Examples, leaves: Sequence[Leaf], by_majority: bool) -> list[list[Leaf]]:
    """Put together the leaves that predict the same."""
    groups: list[tuple[Counter[str], list[Leaf]]] = []
    for leaf in sorted(leaves, key=lambda leaf: -len(leaf.rows)):
        ours = examples.count(leaf.rows)
        for theirs, members in groups:
            differ = by_majority and _majority(ours) != _majority(theirs)
            if not (differ or _rules_out(ours, theirs) or _rules_out(theirs, ours)):
                theirs.update(ours)
                members.append(leaf)
                break
        else:
            groups.append((ours, [leaf]))
    return [members for _, members in groups]


def _majority(labels: Counter[str]) -> str | None:
    [(label, count)] = labels.most_common(1)
    return label if 2 * count > labels.total() else None


def _rules_out(ours: Counter[str], theirs: Counter[str]) -> bool:
    """Whether one of their labels is absent from ours by more than chance (Fisher's test)."""
    absent = max((count for label, count in theirs.items() if label not in ours), default=0)
    size = theirs.total()
    chance = _log_choose(size, absent) - _log_choose(size + ours.total(), absent)
    return chance <= log(CHANCE / len(theirs or [0]))


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
