"""A baseline and a run side by side: which tests can be judged, and how much each one counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from callshape.analyzer.core.names import matches
from callshape.analyzer.regression import edits
from callshape.analyzer.regression.outline import COMMAND, MODULE, QUERY, call_mark, unit_of
from callshape.analyzer.regression.paths import helpers_in
from callshape.analyzer.regression.snapshot import NO_TEST, Observation, Snapshot, only
from callshape.analyzer.regression.syntax import ERRATIC

STEADY = 3  # a steady test counts as much as this many that threads, clocks or chance can sway

_ERRATIC_MARKS = {call_mark(kind, name) for kind in (COMMAND, QUERY) for name in ERRATIC}


class Suites:
    """How the tests differ. This needs no source code."""

    def __init__(self, old: Snapshot, new: Observation, removed_files: Set[str]) -> None:
        self.added = new.passed - old.tests.keys()
        known = new.passed - self.added
        self.judged = {test for test in known if old.tests[test].source == new.tests[test].source}
        self.edited = known - self.judged
        absent = old.tests.keys() - new.tests.keys()
        settled = new.whole_files | removed_files if new.finished else set()
        self.deleted = {t for t in absent if old.tests[t].file in settled and t not in new.names}
        self.not_run = absent - self.deleted
        self.marked = {test for test in old.tests if new.status.get(test) == "marked"}
        self.differing = sorted(
            function
            for function in old.paths.keys() | new.paths.keys()
            if (was := old.paths.get(function, {})) != (now := new.paths.get(function, {}))
            and only(was, self.judged) != only(now, self.judged)
        )

    @property
    def changed(self) -> bool:
        return bool(self.added or self.edited or self.deleted or self.marked)


class Sides:
    def __init__(
        self, old: Snapshot, new: Observation, suites: Suites, ignore: Sequence[str]
    ) -> None:
        self.edited = edits.edited_units(old.code, new.code) if new.code else set()
        self.renames = edits.find_renames(old, new) if self.edited else {}
        self.old = edits.renamed(old, self.renames) if self.renames else old
        if self.renames:
            self.edited = edits.edited_units(self.old.code, new.code)
        self.new, self.suites, self._ignore = new, suites, ignore
        self._ignored: dict[str, bool] = {}

    def ignores(self, name: str) -> bool:
        if name not in self._ignored:
            self._ignored[name] = any(matches(name, pattern) for pattern in self._ignore)
        return self._ignored[name]

    def units_of(self, function: str) -> list[str]:
        """The units whose code makes the paths of a function: its own first, then helpers."""
        paths = [*self.old.paths.get(function, ()), *self.new.paths.get(function, ())]
        return list(dict.fromkeys(map(self.unit, [function, *sorted(helpers_in(paths))])))

    def unit(self, function: str) -> str:
        return unit_of(function, self._code)

    def is_on_both(self, function: str) -> bool:
        """Code that is traced outside the packages has no outline, and counts as unchanged."""
        return ((unit := self.unit(function)) in self.old.code) == (unit in self.new.code)

    def edit_of(self, function: str) -> edits.Edit:
        units = [unit for unit in self.units_of(function) if unit in self.edited]
        return edits.edit_of(units, self.old.code, self.new.code)

    def weight(self, tests: Iterable[str], any_platform: bool = False) -> int:
        """How much it says that these tests show a difference."""
        return sum(
            1 if test in self._unsteady else STEADY
            for test in tests
            if any_platform or self.old.tests[test].platform == self.new.tests[test].platform
        )

    def all_ran(self, tests: Set[str]) -> bool:
        return tests - self.suites.deleted - {NO_TEST} <= self.suites.judged

    @cached_property
    def reach(self) -> dict[str, set[str]]:
        """For each unit with more than a tidy edit, the tests that it can have an effect on."""
        judged = self.suites.judged
        real = {unit: judged for unit in self.edited if unit.endswith(MODULE)}
        for function in self.old.paths.keys() | self.new.paths.keys() if self.edited else ():
            edit = self.edit_of(function)
            units = [] if edit.tidy else [*filter(self.is_on_both, edit.units)]
            if not self.is_on_both(function):  # such as an override that came or went
                units.append(self.unit(function))
            for unit in units:
                tests = self._runners[unit]
                real.setdefault(unit, judged if NO_TEST in tests else judged & tests)
        return real

    @cached_property
    def _code(self) -> dict[str, object]:
        return {**self.old.code, **self.new.code}

    @cached_property
    def _runners(self) -> dict[str, set[str]]:
        runners: dict[str, set[str]] = defaultdict(set)
        for function, takers in (*self.old.paths.items(), *self.new.paths.items()):
            for path, tests in takers.items():
                for name in (function, *helpers_in([path])):
                    runners[self.unit(name)] |= tests
        return runners

    @cached_property
    def _unsteady(self) -> set[str]:
        tests = {
            t for side in (self.old, self.new) for t, it in side.tests.items() if not it.steady
        }
        for unit, code in self.new.code.items():
            if not _ERRATIC_MARKS.isdisjoint(code.marks):
                tests |= self._runners[unit]
        return tests
