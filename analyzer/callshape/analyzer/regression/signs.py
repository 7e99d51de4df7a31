"""Judges the differences in one function. docs/pytest.md gives the rules as a table.

Calls vary without any edit: with threads, clocks, hash seeds, and caches that move work from test
to test. So the further a difference lies from an edit that can explain it, the more tests must
show it, and only in an edited function is one test's path held against its own earlier path.
"""

from collections.abc import Iterator, Set
from typing import Literal, NamedTuple

from callshape.analyzer.core.calls import UNFINISHED
from callshape.analyzer.regression.effects import is_action, is_cumulative
from callshape.analyzer.regression.outline import COMMAND, LOGIC, MODULE
from callshape.analyzer.regression.paths import HELPER, MUTATOR, is_event, is_outside
from callshape.analyzer.regression.shifts import Cells, Shift, Steps, Versions, nearest
from callshape.analyzer.regression.sides import STEADY, Sides

# The most telling first.
Kind = Literal["lost", "new", "order", "dropped", "repeat", "path", "appeared", "vanished"]
# A hint is a note that rests on tests which are not judged, so that it can never fail.
Level = Literal["fail", "note", "hint", "noise"]

MANY = 3 * STEADY


class Sign(NamedTuple):
    kind: Kind
    level: Level
    function: str
    steps: Steps  # what it is about
    tests: frozenset[str]
    shift: Shift | None = None  # an example
    direct: bool = False  # an edit to the function or its helpers explains it


def signs_of(function: str, sides: Sides) -> list[Sign]:
    if function not in sides.old.paths or function not in sides.new.paths:
        return list(_presence(function, sides))
    versions = Versions(function, sides)
    found = [*_steps("lost", versions), *_steps("new", versions)]
    found += [*_hints("lost", versions), *_hints("new", versions)]
    if versions.edit.units or sides.reach:
        told = {step for sign in found if sign.level == "fail" for step in sign.steps}
        for shift, tests in versions.shifts.items():
            found += _shifted(shift, frozenset(tests), versions, told)
    return found


def _presence(function: str, sides: Sides) -> Iterator[Sign]:
    is_new = function in sides.new.paths
    takers = (sides.new if is_new else sides.old).paths.get(function, {})
    everyone = {test for tests in takers.values() for test in tests}
    tests = frozenset(everyone & sides.suites.judged)
    if tests and (is_new or sides.all_ran(everyone)):
        level = _at_a_distance(tests, sides, not sides.is_on_both(function), False)
        kind: Kind = "appeared" if is_new else "vanished"
        yield Sign(kind, "noise" if level == "noise" else "note", function, (), tests)


def _steps(kind: Literal["lost", "new"], versions: Versions) -> Iterator[Sign]:
    """The steps that a judged test takes on one side, and that nothing takes on the other."""
    lost = kind == "lost"
    ours, theirs = (versions.before, versions.after) if lost else (versions.after, versions.before)
    elsewhere = {step for path in (versions.new if lost else versions.old) for step in path}
    takers: dict[str, set[str]] = {}
    for test, paths in ours.items():
        for step in {step for path in paths for step in path} - elsewhere:
            if is_event(step) and step != UNFINISHED:
                takers.setdefault(step, set()).add(test)
    groups: dict[tuple[Level, bool], list[str]] = {}
    for step in sorted(takers, key=lambda step: (-len(takers[step]), not is_action(step), step)):
        groups.setdefault(_step_level(step, takers[step], lost, versions), []).append(step)
    for (level, direct), steps in groups.items():
        example, other = _example(steps[0], takers[steps[0]], ours, theirs)
        if other is None:
            other = nearest(example, versions.new if lost else versions.old)
        shift = Shift(example, other) if lost else Shift(other, example)
        tests = frozenset().union(*map(takers.__getitem__, steps))
        yield Sign(kind, level, versions.function, tuple(steps), tests, shift, direct)


def _hints(kind: Literal["lost", "new"], versions: Versions) -> Iterator[Sign]:
    """The steps that an edit took or brought, where the tests that show it were edited too."""
    edit, suites, lost = versions.edit, versions.sides.suites, kind == "lost"
    if not edit.explains(edit.removed if lost else edit.added):
        return
    ours, theirs = (versions.old, versions.new) if lost else (versions.new, versions.old)
    changed = suites.edited | (suites.deleted if lost else suites.added)
    others = (path for path, tests in ours.items() if not tests <= changed)
    known = {UNFINISHED}.union(*theirs, *others)
    if paths := [path for path in ours if any(is_event(s) and s not in known for s in path)]:
        steps = tuple(sorted({s for path in paths for s in path if is_event(s)} - known))
        example = min(paths, key=lambda path: (len(path), path))
        other = nearest(example, theirs)
        shift = Shift(example, other) if lost else Shift(other, example)
        tests = frozenset().union(*map(ours.__getitem__, paths))
        yield Sign(kind, "hint", versions.function, steps, tests, shift, True)


def _step_level(step: str, tests: set[str], lost: bool, versions: Versions) -> tuple[Level, bool]:
    edit, sides = versions.edit, versions.sides
    direct = edit.explains(edit.removed if lost else edit.added)
    if direct and step[0] == MUTATOR and edit.refills:
        return "note", True
    if direct and edit.points_at(step):
        return "fail", True
    if lost and not all(sides.all_ran(ts) for path, ts in versions.old.items() if step in path):
        return "noise", False
    always = all(step in path for path in (versions.old if lost else versions.new))
    own = bool(edit.units) and (not edit.tidy or sides.weight(tests) == STEADY * len(tests))
    return _at_a_distance(tests, sides, own, always), direct


def _at_a_distance(tests: Set[str], sides: Sides, own: bool, always: bool) -> Level:
    """How to take a step that no edit accounts for by itself."""
    weight = sides.weight(tests)
    strong = weight >= MANY or (always and weight >= STEADY)
    # In part of a suite, a test may meet state that it never met in the whole.
    enough = strong or (weight >= STEADY and not sides.suites.not_run)
    if enough and (own or _is_reached(tests, sides)):
        return "fail"
    return "note" if strong or (own and weight >= STEADY) else "noise"


def _is_reached(tests: Set[str], sides: Sides) -> bool:
    """Whether edited code ran in every one of these tests. A module's ran in all, so says less."""
    steady = sides.weight(tests) > len(tests)
    reached = (ts for unit, ts in sides.reach.items() if steady or not unit.endswith(MODULE))
    return not set(tests).difference(*reached)


def _example(step: str, tests: set[str], ours: Cells, theirs: Cells) -> tuple[Steps, Steps | None]:
    paths = ((path, test) for test in tests for path in ours[test] if step in path)
    path, test = min(paths, key=lambda pair: (pair[1] not in theirs, len(pair[0]), pair))
    others = theirs.get(test, frozenset())
    return path, nearest(path, others - ours[test] or others) if others else None


def _shifted(
    shift: Shift, tests: frozenset[str], versions: Versions, told: set[str]
) -> Iterator[Sign]:
    """A test's path counts as changed only if that is more than work moving between tests."""
    edit, sides = versions.edit, versions.sides
    fresh = shift.now not in versions.old
    dead = shift.was not in versions.new and (fresh or sides.all_ran(versions.old[shift.was]))
    direct = bool(edit.units) and not edit.tidy
    weight = sides.weight(tests, any_platform=direct and bool(edit.marks))
    if direct:
        traded = edit.reroutes and len(tests) >= versions.stayers(shift)
        steps = shift.fewer + shift.more
        plain = fresh and dead and (not steps or any(map(edit.points_at, steps)))
        counts = (plain and weight) or ((fresh or dead or traded) and weight >= STEADY)
    else:
        steady = weight > len(tests) and (edit.units or _is_reached(tests, sides))
        counts = steady and ((fresh and dead) or ((fresh or dead) and not sides.suites.not_run))
    if not counts:
        return
    if (pair := _swapped(shift)) and dead and fresh:
        level: Level = "fail" if edit.units or weight >= MANY else "note"
        yield Sign("order", level, versions.function, pair, tests, shift, direct)
    elif told.isdisjoint(shift.fewer + shift.more):
        kind, steps, harmful = _classify(shift, versions)
        level = "fail" if direct and harmful else "note"
        if not (
            edit.removed and edit.added and not harmful and _only_helpers(shift.fewer + shift.more)
        ):
            yield Sign(kind, level, versions.function, tuple(steps), tests, shift, direct)


def _swapped(shift: Shift) -> tuple[str, str] | None:
    """Two actions on resources or callbacks that changed places: the one now first, the other."""
    uneven = {*shift.fewer, *shift.more}
    was, now = ([s for s in path if is_action(s) and s not in uneven] for path in shift)
    return next(((b, a) for a, b in zip(was, now, strict=True) if a != b), None)


def _classify(shift: Shift, versions: Versions) -> tuple[Kind, list[str], bool]:
    """What kind of change this is, to which steps, and whether that is a sign of harm."""
    edit, fewer, more = versions.edit, shift.fewer, shift.more
    kind: Kind = "path"
    if fewer and not more:
        kind = "dropped"
    elif more and not fewer and set(more) <= set(shift.was):
        kind = "repeat"
    telling = [step for step in fewer + more if not (step[0] == MUTATOR and edit.refills)]
    if versions.delegated or not telling:
        harmful = False
    elif edit.reroutes:
        harmful = LOGIC in edit.removed & edit.added or not _only_helpers(telling)
    elif kind == "dropped":
        # Helpers are free to shed calls while their caller keeps its steps.
        own = versions.sides.unit(versions.function) in edit.units
        harmful = own and COMMAND in edit.removed and not edit.added
    elif kind == "repeat":
        harmful = COMMAND in edit.added and _adds_up(edit.naming(telling), telling)
    else:
        harmful = False
    return kind, edit.naming(fewer + more) or fewer + more, harmful


def _only_helpers(steps: list[str]) -> bool:
    return bool(steps) and all(step[0] == HELPER for step in steps)


def _adds_up(named: list[str], steps: list[str]) -> bool:
    """Whether a repeated statement does more the second time. A helper's lists may be its own."""
    if named and not _only_helpers(named):
        return any(map(is_cumulative, named))
    return any(is_outside(step) and is_cumulative(step) for step in steps)
