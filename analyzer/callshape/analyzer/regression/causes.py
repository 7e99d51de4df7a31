"""Groups signs by the edit behind them, and words each group as one finding."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from callshape.analyzer.checking.models.phrases import first_difference, listed
from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.calls import RAISE
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, short
from callshape.analyzer.core.traces import ORIGINS_KEPT, Site, Subject
from callshape.analyzer.regression.outline import MODULE
from callshape.analyzer.regression.paths import RESULT, events_of, name_of
from callshape.analyzer.regression.shifts import Shift
from callshape.analyzer.regression.sides import Sides
from callshape.analyzer.regression.signs import Kind, Level, Sign

_PRESENCE = ("appeared", "vanished")


class Cause(NamedTuple):
    finding: Finding
    functions: frozenset[str]  # whose paths the baseline takes over when it is accepted
    unit: str = ""  # the edit behind it


def group(signs: Iterable[Sign], sides: Sides, strict: bool) -> list[Cause]:
    """All signs of one function have one cause, so that they can be accepted together."""
    by_function: dict[str, list[Sign]] = defaultdict(list)
    for sign in sorted(signs, key=_rank):
        by_function[sign.function].append(sign)
    own = {f: _own_edit(f, sides) for f, found in by_function.items() if _is_direct(found)}
    by_cause: dict[str, list[Sign]] = {cause: [] for cause in own.values()}
    for function, found in by_function.items():  # the most telling first
        cause = own.get(function) or _upstream(found, by_cause.keys() & sides.edited, sides)
        by_cause.setdefault(cause, []).extend(found)
    return [
        Cause(
            _finding(cause, found, sides, strict), frozenset(sign.function for sign in found), cause
        )
        for cause, found in by_cause.items()
        if not sides.ignores(cause)
    ]


def _rank(sign: Sign) -> tuple[object, ...]:
    kind = get_args(Kind).index(sign.kind)
    return (
        get_args(Level).index(sign.level),
        not sign.direct,
        kind,
        -len(sign.tests),
        sign.function,
        sign.steps,
    )


def _is_direct(signs: Sequence[Sign]) -> bool:
    return any(sign.direct for sign in signs)


def _own_edit(function: str, sides: Sides) -> str:
    """The edited unit that is likeliest to have changed a function's paths."""
    old, new = sides.old.code, sides.new.code

    def doubt(unit: str) -> tuple[bool, bool]:
        both = unit in old and unit in new
        return not both, not both or old[unit].marks == new[unit].marks

    return min(sides.edit_of(function).units, key=doubt)


def _upstream(signs: Sequence[Sign], known: set[str], sides: Sides) -> str:
    """The edit that ran in the tests that show these signs, and in few others."""
    first = signs[0]

    def fit(unit: str) -> tuple[object, ...]:
        tests = sides.reach[unit]
        is_own = unit in sides.units_of(first.function)
        return first.tests <= tests, unit in known, is_own, len(first.tests & tests), -len(tests)

    suspects = sorted(unit for unit, tests in sides.reach.items() if first.tests & tests)
    if first.kind in _PRESENCE:
        sure = (unit for unit in suspects if unit in known and first.tests <= sides.reach[unit])
        return max(sure, key=fit, default=first.kind)
    return max(suspects, key=fit, default=first.function)


def _finding(cause: str, signs: list[Sign], sides: Sides, strict: bool) -> Finding:
    first, *rest = signs = sorted(signs, key=_rank)
    tests = sorted(sides.new.names[test] for test in first.tests if test in sides.new.names)
    finding = Finding(
        first.kind,
        "fail" if first.level == "fail" or (strict and first.level == "note") else "note",
        short(first.function),
        f"{short(first.function)} {_phrase(first)}",
        first.function,
        _site(first, cause, sides),
        edited=sides.unit(first.function) in sides.edited or first.direct,
        traces=tuple(tests[:ORIGINS_KEPT]),
        count=len(first.tests) if tests else 0,
    )
    # A baseline does not know what its tests are called.
    where = (
        ("see", f"pytest {shlex.quote(tests[0])}")
        if tests
        else ("in", counted(len(first.tests), "test"))
    )
    if first.shift is None:
        return _listing(replace(finding, details=(where,)), signs)
    if twin := next((s for s in rest if s.function == first.function and s.kind == "new"), None):
        joined = f"{finding.message}, and {_phrase(twin)}"
        finding = replace(finding, message=joined) if first.kind == "lost" else finding
    rows = [*_example(first.shift), *_context(cause, first, rest, sides), where]
    was, now = map(events_of, first.shift)
    path = was if first.kind == "lost" else now
    return replace(finding, details=tuple(rows), path=path, departure=first_difference(was, now))


def _listing(finding: Finding, signs: Sequence[Sign]) -> Finding:
    names = sorted({short(sign.function) for sign in signs if sign.kind == finding.kind})
    when = "now" if finding.kind == "appeared" else "no longer"
    message = f"{listed(names)} {'is' if len(names) == 1 else 'are'} {when} called"
    details = () if listed(names).endswith(names[-1]) else (("all", ", ".join(names)),)
    return replace(finding, message=message, details=details + finding.details)


def _phrase(sign: Sign) -> str:
    if sign.shift is None:
        return "is now called" if sign.kind == "appeared" else "is no longer called"
    if sign.kind in ("lost", "new"):
        return f"{'now' if sign.kind == 'new' else 'no longer'} {_does(sign.steps)}"
    was, now = sign.shift
    fewer, more = sign.shift.fewer, sign.shift.more
    if sign.kind == "order" or not (fewer or more):
        at = first_difference(was, now)
        early, late = sign.steps if sign.kind == "order" else (now[at], was[at])
        return f"now calls {_label(early)} before {_label(late)}"
    if sign.kind == "repeat":
        return f"now repeats {listed([_label(step) for step in sign.steps])}"
    if sign.kind == "dropped" and set(sign.steps) <= set(now):
        return f"now {_does(sign.steps)} less often"
    if sign.kind == "dropped":
        return f"no longer {_does(sign.steps)} on one of its paths"
    changes = [f"no longer {_does(fewer)}"] * bool(fewer) + [f"now {_does(more)}"] * bool(more)
    return f"takes another path, where it {', and '.join(changes)}"


def _does(steps: Sequence[str]) -> str:
    calls = [_label(step) for step in steps if step != RAISE and step[0] != RESULT]
    parts = [f"calls {listed(calls)}"] * bool(calls) + ["raises"] * (RAISE in steps)
    return " and ".join(parts + [f"returns {step[1:]}" for step in steps if step[0] == RESULT])


def _label(step: str) -> str:
    return short(name_of(step)).replace(".<locals>", "")


def _example(shift: Shift) -> Iterator[tuple[str, str]]:
    """Helpers and results are shown only where nothing else differs."""
    was, now = map(events_of, shift)
    if was == now:
        was, now = (tuple(name_of(s).replace(RESULT, "return-") for s in path) for path in shift)
    loops = ((START, event, START, 1) for event in was + now)
    speller = Model(Subject(view="calls"), Automaton.build(START, {START: 1}, loops))
    at = first_difference(was, now)
    return iter([("was", speller.spell(was, at)), ("now", speller.spell(now, at))])


def _context(cause: str, first: Sign, rest: list[Sign], sides: Sides) -> Iterator[tuple[str, str]]:
    if first.level == "hint":
        yield "tests", "only new or edited ones show it, so it does not fail"
    if cause not in sides.edited:
        yield "edit", "none that explains it; look at dependencies, data and the environment"
    elif cause != sides.unit(first.function):
        name = f"the module {cause.partition(':')[0]}" if cause.endswith(MODULE) else short(cause)
        code = sides.new.code.get(cause)
        name = name if any(sign.direct for sign in (first, *rest)) else f"probably {name}"
        yield "edit", f"{name}, {code.site}" if code and code.site else name
    others: dict[str, Sign] = {}
    for sign in rest:
        if sign.function != first.function and sign.kind not in _PRESENCE:
            others.setdefault(sign.function, sign)
    for sign in list(others.values())[:3]:
        yield "also", f"{short(sign.function)} {_phrase(sign)}"
    if more := list(others)[3:]:
        yield "also", f"changes in {listed([short(function) for function in more])}"
    for kind in _PRESENCE:
        if names := sorted(short(sign.function) for sign in rest if sign.kind == kind):
            yield kind, ", ".join(names)


def _site(sign: Sign, cause: str, sides: Sides) -> Site | None:
    """The line where the path now departs, if that is in the edited code; else its first line."""
    code = sides.new.code.get(cause if sign.direct else sides.unit(sign.function))
    if not code or not code.site or not sign.shift:
        return code.site if code else None
    now, at = sign.shift.now, first_difference(*sign.shift)
    for path, sites in sorted(sides.new.sites.get(sign.function, {}).items()):
        lines = [pair for pair in zip(path.split(), sites, strict=True) if pair[0] in now]
        if tuple(step for step, _ in lines) == now:
            for _, site in lines[at:] + lines[:at][::-1]:
                if site and site.file == code.site.file and code.site.line <= site.line <= code.end:
                    return site
    return code.site
