"""Compares a run with a baseline, and works out the baseline that takes its findings in."""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from msgspec.structs import replace

from callshape.analyzer.checking.models import renames
from callshape.analyzer.checking.models.phrases import listed
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import counted, matches, short
from callshape.analyzer.core.settings import Settings
from callshape.analyzer.regression import causes, edits
from callshape.analyzer.regression.causes import Cause
from callshape.analyzer.regression.outline import Code
from callshape.analyzer.regression.paths import is_event, name_of, steps_in
from callshape.analyzer.regression.sides import Sides, Suites
from callshape.analyzer.regression.signs import signs_of
from callshape.analyzer.regression.snapshot import NO_TEST, Observation, Snapshot, only

_LEFT_OUT = {"marked": "marked no_callshape", "incomplete": "not fully recorded"}


class Comparison:
    def __init__(self, old: Snapshot, new: Observation, suites: Suites, settings: Settings) -> None:
        self._old, self.new, self.suites, self._settings = old, new, suites, settings
        self.sides = sides = Sides(old, new, suites, settings.ignore)
        functions = {sides.renames.get(function, function) for function in suites.differing}
        if suites.changed and sides.edited:
            functions |= {function for function in new.paths if sides.edit_of(function).marks}
        judged = sorted(function for function in functions if not sides.ignores(function))
        signs = [sign for function in judged for sign in signs_of(function, sides)]
        found = causes.group(
            (sign for sign in signs if sign.level != "noise"), sides, settings.strict
        )
        self._noisy = {s.function for s in signs}.difference(*(c.functions for c in found))
        found.sort(key=lambda c: (c.finding.severity != "fail", not c.finding.edited))
        self.causes = [*found, *self._renamings()]

    def _renamings(self) -> Iterator[Cause]:
        names = self.sides.renames
        modelled = {was: now for was, now in names.items() if was in self._old.paths}
        for finding in renames.findings(modelled):
            code = self.new.code.get(self.sides.unit(finding.model))
            yield Cause(replace(finding, site=code.site if code else None), frozenset())

    def idle_ignores(self) -> Iterator[Finding]:
        if not self._settings.ignore:
            return
        names = set(self._old.code)
        for function, takers in (*self._old.paths.items(), *self.new.paths.items()):
            names |= {function, *map(name_of, steps_in(takers))}
        for pattern in self._settings.ignore:
            if not any(matches(name, pattern) for name in names):
                message = f"the ignore pattern {pattern!r} matches no function and no event"
                yield Finding("ignore", "note", pattern, message)

    def summary(self) -> Iterator[str]:
        suites, statuses = self.suites, list(self.new.status.values())
        reasons = {"new": len(suites.added), "edited": len(suites.edited)}
        reasons |= {
            _LEFT_OUT.get(s, s): statuses.count(s) for s in sorted({*statuses} - {"passed"})
        }
        reasons["not run"] = len(suites.not_run)
        left = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
        line = f"Judged {counted(len(suites.judged), 'test')}"
        yield f"{line}; left out {sum(reasons.values()):,}: {left}." if left else f"{line}."
        for label, functions in ("New models", self._appeared), ("Models gone", self._vanished):
            if functions:
                yield f"{label}, with their tests: {_names(functions)}."
        if self._noisy:
            yield f"Varied, with no edit and too few tests to go by: {_names(self._noisy)}."

    @cached_property
    def _appeared(self) -> set[str]:
        tests, known = self.suites.added | self.suites.edited, self.sides.old.paths
        fresh = {
            f for f, takers in self.new.paths.items() if f not in known and only(takers, tests)
        }
        return fresh - {*self.suites.differing}

    @cached_property
    def _vanished(self) -> set[str]:
        tests = self.suites.deleted | self.suites.edited
        return {
            function
            for function, takers in self.sides.old.paths.items()
            if function not in self.new.paths and only(takers, tests) == takers
        }

    def accepting(self, taken: Sequence[Cause], with_tests: bool) -> Snapshot:
        """The baseline with some causes taken in, and perhaps with the suite as it is now.

        Only a test that passed has its paths replaced, and only where there is a reason to, since
        the rest may differ for no better one than the order of the tests.
        """
        suites, new = self.suites, self.new
        result = edits.renamed(self._old, self.sides.renames)
        pending = {f for cause in self.causes if cause not in taken for f in cause.functions}
        functions = {function for cause in taken for function in cause.functions}
        functions |= {f for f in result.paths if self.sides.edit_of(f).units} - pending
        fresh = suites.added | suites.edited if with_tests else set()
        dropped = suites.deleted | suites.marked if with_tests else set()
        imports = {NO_TEST} if new.finished and not suites.not_run else set()
        unchanged = suites.judged | imports
        everyone = fresh | unchanged
        for function in result.paths.keys() | new.paths.keys():
            self._renew(result, function, fresh, dropped)
            inherits = (
                with_tests
                and function not in pending
                and self._lacks_steps(result, function, unchanged)
            )
            if inherits or function in functions:
                self._renew(result, function, everyone, dropped)
        result.tests = {t: it for t, it in result.tests.items() if t not in dropped}
        result.tests |= {test: new.tests[test] for test in fresh}
        result.code = self._code_for(result, pending, functions)
        return result

    def _renew(self, result: Snapshot, function: str, renewed: Set[str], dropped: Set[str]) -> None:
        takers = result.paths.pop(function, {})
        kept = {path: rest for path, tests in takers.items() if (rest := tests - renewed - dropped)}
        for part in filter(None, [kept, only(self.new.paths.get(function, {}), renewed)]):
            result.add_paths({function: part})

    def _lacks_steps(self, result: Snapshot, function: str, tests: Set[str]) -> bool:
        """Work that is done once may have moved from a test that is gone to one that is not."""
        taken = only(self.new.paths.get(function, {}), tests)
        known = result.paths.get(function, {})
        missing = filter(is_event, steps_in(taken) - steps_in(known))
        return bool(taken) and (not known or any(missing))

    def _code_for(self, result: Snapshot, pending: Set[str], renewed: Set[str]) -> dict[str, Code]:
        """A unit still counts as edited while tests that did not pass have old paths through it."""
        failed = {test for test, status in self.new.status.items() if status == "failed"}
        unseen = self.suites.not_run | failed
        waiting = pending | {f for f in renewed if only(result.paths.get(f, {}), unseen)}
        held = {unit for function in waiting for unit in self.sides.units_of(function)}
        if pending:  # the edit behind it may be anywhere upstream
            accepted = {u for function in renewed - waiting for u in self.sides.units_of(function)}
            held |= {cause.unit for cause in self.causes if cause.functions & pending}
            held |= self.sides.edited - accepted
        code = {unit: code for unit, code in self.new.code.items() if unit not in held}
        return code | {unit: result.code[unit] for unit in held if unit in result.code}


def _names(functions: Set[str]) -> str:
    return listed(sorted(map(short, functions)))
