"""How the source differs between two snapshots."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from callshape.analyzer.checking.models import renames
from callshape.analyzer.regression.outline import (
    COMMAND,
    LOGIC,
    MODULE,
    QUERY,
    STORE,
    Code,
    call_mark,
    component_of,
    unit_of,
)
from callshape.analyzer.regression.paths import HELPER, RESULT, name_of, steps_in
from callshape.analyzer.regression.snapshot import Snapshot

_HELPER_CALLS = {call_mark(kind, "_") for kind in (COMMAND, QUERY)}


class Edit(NamedTuple):
    """What some units gained and lost between them. Code that moved among them cancels out."""

    units: tuple[str, ...]
    removed: frozenset[str]  # the kinds of mark
    added: frozenset[str]
    marks: frozenset[str]  # those removed or added
    tidy: bool  # it only gave new names, or moved code into or out of helpers

    def naming(self, steps: Iterable[str]) -> list[str]:
        """The steps that a statement which came or went calls by name."""
        return [step for step in steps if self.marks & _marks_of(step, COMMAND)]

    def points_at(self, step: str) -> bool:
        """Whether it touched this call, a helper that may make it, or the way to it."""
        calls = _marks_of(step, COMMAND) | _marks_of(step, QUERY)
        unnamed = step == "callback" and self.explains(self.removed | self.added)
        return self.reroutes or unnamed or bool(self.marks & (calls | _HELPER_CALLS))

    @property
    def reroutes(self) -> bool:
        return LOGIC in self.removed | self.added

    def explains(self, kinds: frozenset[str]) -> bool:
        """Whether, with these kinds removed or added, a step can well be lost or new."""
        return self.reroutes or not kinds.isdisjoint((COMMAND, QUERY))

    @property
    def refills(self) -> bool:
        """A container is filled another way, so that calls that mutate it come or go."""
        return STORE in self.removed | self.added


def _marks_of(step: str, kind: str) -> set[str]:
    """How a call of this step can look in the source. A class is called by its own name."""
    names = step, step.removesuffix(".__init__"), step.removesuffix(".__new__")
    return {call_mark(kind, re.split("[:.]", name)[-1]) for name in names}


def edited_units(old: Mapping[str, Code], new: Mapping[str, Code]) -> set[str]:
    both = {unit for unit in old.keys() & new.keys() if old[unit].text != new[unit].text}
    return both | {unit for unit in old.keys() ^ new.keys() if not unit.endswith(MODULE)}


def edit_of(units: Iterable[str], old: Mapping[str, Code], new: Mapping[str, Code]) -> Edit:
    units = tuple(units)
    was, now = ([side[unit] for unit in units if unit in side] for side in (old, new))
    before, after = (Counter(m for code in side for m in code.marks) for side in (was, now))
    removed, added = before - after, after - before
    moved = len(now) - len(was)
    if moved:  # each helper comes or goes with one call
        calls = added if moved > 0 else removed
        if sum(calls[mark] for mark in _HELPER_CALLS) <= abs(moved):
            calls -= Counter({mark: calls[mark] for mark in _HELPER_CALLS})
    same_shape = sorted(code.shape for code in was) == sorted(code.shape for code in now)
    tidy = same_shape or (bool(moved) and not removed and not added)
    kinds_removed, kinds_added = (frozenset(m[0] for m in marks) for marks in (removed, added))
    return Edit(units, kinds_removed, kinds_added, frozenset(removed + added), tidy)


def find_renames(old: Snapshot, new: Snapshot) -> dict[str, str]:
    """The new name of each function that is defined under its old one no more."""
    gone, fresh = old.code.keys() - new.code.keys(), new.code.keys() - old.code.keys()

    def plausible(was: str, now: str) -> bool:
        before, after = unit_of(was, old.code), unit_of(now, new.code)
        if before == after and before in old.code and after in new.code:  # within one unit
            return old.code[before].text != new.code[after].text
        if before not in gone and not before.endswith(MODULE):
            return False
        if after not in fresh:
            return after.endswith(MODULE) and renames.spelling(was) == renames.spelling(now)
        same_code = before in gone and old.code[before].marks == new.code[after].marks
        return same_code or renames.spelling(was) == renames.spelling(now)

    found = renames.match(_steps(old), _steps(new), plausible)
    return found | _by_shape(gone - found.keys(), fresh - {*found.values()}, old.code, new.code)


def _steps(snapshot: Snapshot) -> dict[str, set[str]]:
    return {
        function: {name_of(step) for step in steps_in(takers) if step[0] != RESULT}
        for function, takers in snapshot.paths.items()
    }


def _by_shape(
    gone: set[str], fresh: set[str], old: Mapping[str, Code], new: Mapping[str, Code]
) -> dict[str, str]:
    """Pairs with the same code, and either the same name or the same home."""
    found: dict[str, str] = {}
    for trait in renames.spelling, component_of:
        groups: dict[tuple[str, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (units, code) in enumerate([(gone, old), (fresh, new)]):
            for unit in units - {*found, *found.values()}:
                if not unit.endswith(MODULE):
                    groups[code[unit].shape, trait(unit)][side].append(unit)
        found |= {was[0]: now[0] for was, now in groups.values() if len(was) == len(now) == 1}
    return found


def renamed(snapshot: Snapshot, names: Mapping[str, str]) -> Snapshot:
    """A copy, as it would be with the new names."""

    def name(function: str) -> str:
        unit, *nested = function.partition(".<locals>")
        return names.get(function) or names.get(unit, unit) + "".join(nested)

    def step(word: str) -> str:
        return HELPER + name(word[1:]) if word[0] == HELPER else name(word)

    copy = Snapshot(dict(snapshot.tests), {}, {name(u): c for u, c in snapshot.code.items()})
    for function, takers in snapshot.paths.items():
        for path, tests in takers.items():
            path = " ".join(map(step, path.split())) if names else path
            copy.add_paths({name(function): {path: tests}})
    return copy
