"""The paths of one function on both sides, and which tests went from one path to another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from functools import cached_property
from typing import NamedTuple

from callshape.analyzer.core.calls import UNFINISHED
from callshape.analyzer.regression.edits import Edit
from callshape.analyzer.regression.paths import (
    FOLDED,
    HELPER,
    RESULT,
    VARIETY,
    name_of,
    steps_in,
    turns_in,
)
from callshape.analyzer.regression.sides import Sides
from callshape.analyzer.regression.snapshot import Takers

Steps = tuple[str, ...]
Cells = dict[str, frozenset[Steps]]  # the paths of each test


class Shift(NamedTuple):
    was: Steps
    now: Steps

    @property
    def fewer(self) -> list[str]:
        return list(Counter(self.was) - Counter(self.now))

    @property
    def more(self) -> list[str]:
        return list(Counter(self.now) - Counter(self.was))


class Versions:
    """Steps that are ignored, or that a refactoring has made or unmade, are on neither side."""

    def __init__(self, function: str, sides: Sides) -> None:
        self.function, self.sides, self.edit = function, sides, sides.edit_of(function)
        old, new = sides.old.paths.get(function, {}), sides.new.paths.get(function, {})
        was, now = steps_in(old), steps_in(new)
        self.delegated = self._delegated(was, now, sides.new.paths)
        self.delegated |= self._delegated(now, was, sides.old.paths)
        self._hidden = self.delegated | {
            step for step in was | now if self._is_hidden(step, step in was and step in now)
        }
        self.old, self.new = self._cleaned(old), self._cleaned(new)
        self._abridged = _abridged(old) | _abridged(new)
        self.before, self.after = self._cells(self.old), self._cells(self.new)

    def _is_hidden(self, step: str, on_both: bool) -> bool:
        if self.sides.ignores(name := name_of(step)):
            return True
        if step[0] != HELPER or on_both:
            return False
        return "<locals>" in name or not self.sides.is_on_both(name)

    def _delegated(self, ours: Set[str], theirs: Set[str], paths: dict[str, Takers]) -> set[str]:
        """A public function that only one side defines, with the steps that it took over."""
        found: set[str] = set()
        for step in theirs - ours:
            if step in paths and not self.sides.is_on_both(step):
                taken_over = steps_in(paths[step]) & ours
                if any(word[0] != RESULT for word in taken_over - theirs):
                    found |= {step, *taken_over}
        return found

    def _cleaned(self, takers: Takers) -> dict[Steps, set[str]]:
        hidden = self._hidden | {FOLDED}
        cleaned: dict[Steps, set[str]] = defaultdict(set)
        for path, tests in takers.items():
            cleaned[tuple(step for step in path.split() if step not in hidden)] |= tests
        return dict(cleaned)

    def _cells(self, takers: dict[Steps, set[str]]) -> Cells:
        """A call that is cut short is not judged: the collector or the scheduler decides where."""
        cells: dict[str, set[Steps]] = defaultdict(set)
        for path, tests in takers.items():
            for test in tests & self.sides.suites.judged if UNFINISHED not in path else ():
                cells[test].add(path)
        return {test: frozenset(paths) for test, paths in cells.items()}

    @cached_property
    def shifts(self) -> dict[Shift, set[str]]:
        """Those that most tests show come first."""
        moves: dict[tuple[frozenset[Steps], frozenset[Steps], bool], set[str]] = defaultdict(set)
        for test in self.before.keys() & self.after.keys():
            abridged = test in self._abridged
            # With a helper more or less, the same calls are abridged in another way.
            if self.before[test] != self.after[test] and not (abridged and self._hidden):
                moves[self.before[test], self.after[test], abridged].add(test)
        found: dict[Shift, set[str]] = defaultdict(set)
        for (was, now, abridged), tests in moves.items():
            common = turns_in(was) & turns_in(now)
            for shift in _paired(was, now, self.edit):
                if not abridged or not turns_in(shift) <= common:
                    found[shift] |= tests
        return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[0])))

    def stayers(self, shift: Shift) -> int:
        """How many tests still take just one of the two paths, as they did."""
        return sum(
            (shift.was in paths) != (shift.now in paths) and self.after.get(test) == paths
            for test, paths in self.before.items()
        )


def _abridged(takers: Takers) -> set[str]:
    """The tests whose paths are not all known exactly."""
    variety = Counter(test for tests in takers.values() for test in tests)
    folded = (tests for path, tests in takers.items() if path.startswith(FOLDED))
    return {test for test, count in variety.items() if count >= VARIETY}.union(*folded)


def _paired(was: frozenset[Steps], now: frozenset[Steps], edit: Edit) -> set[Shift]:
    """Each path that went or came, with the one on the other side that is most like it."""

    def doubt(shift: Shift) -> tuple[object, ...]:
        unexplained = (shift.fewer and not edit.removed) or (shift.more and not edit.added)
        return bool(unexplained and edit.marks and not edit.reroutes), _distance(*shift), shift

    gone, came = was - now, now - was
    shifts = {min((Shift(path, other) for other in came or now), key=doubt) for path in gone}
    came -= {shift.now for shift in shifts}
    return shifts | {min((Shift(other, path) for other in gone or was), key=doubt) for path in came}


def nearest(path: Steps, others: Iterable[Steps]) -> Steps:
    return min(others, key=lambda other: (_distance(path, other), other), default=())


def _distance(a: Steps, b: Steps) -> tuple[int, int]:
    ours, theirs = Counter(a), Counter(b)
    return len(ours.keys() ^ theirs.keys()), (ours - theirs).total() + (theirs - ours).total()
