"""Finds the functions that were moved or renamed, from their names and the calls around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from callshape.analyzer.checking.models.phrases import listed
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import short

Steps = Mapping[str, Set[str]]
Plausible = Callable[[str, str], bool]

ROUNDS = 10  # one match can settle another
RIVALS = 30  # with more equally good candidates than this, none is matched

_NAME = re.compile(r"([\w.]+):(?:([\w<][\w<>.]*)\.)?([\w<][\w<>]*)")


class _Name(NamedTuple):
    module: str
    holder: str  # its class, if any
    member: str

    @property
    def owner(self) -> str:
        return f"{self.module}:{self.holder}" if self.holder else self.module


def _parse(name: str) -> _Name | None:
    found = _NAME.fullmatch(name)
    return _Name(found[1], found[2] or "", found[3]) if found else None


def spelling(name: str) -> str:
    """The last word of a function's name, without capitals or inner underscores."""
    member = short(name).rpartition(".")[2].lower()
    return member if member.startswith("__") else member.replace("_", "")


class _Version:
    """One side: who calls whom, and the names that the other side lacks."""

    def __init__(self, steps: Steps, other: Steps) -> None:
        self.steps = steps
        self.callers: dict[str, list[str]] = defaultdict(list)
        for caller, events in steps.items():
            for event in events:
                self.callers[event].append(caller)
        theirs = set(other).union(*other.values())
        self.owners_there = {name.owner for name in map(_parse, theirs) if name}
        ours = sorted({*steps, *self.callers} - theirs)
        self.unmatched = {full: name for full in ours if (name := _parse(full))}
        self.alias: dict[str, str] = {}  # the new name of each function or owner that is matched

    def by_name(self, full: str, name: _Name) -> Hashable:
        return name.holder, name.member

    def by_owner(self, full: str, name: _Name) -> Hashable:
        """Its class has been matched through another member."""
        return self.alias.get(name.owner, name.owner), name.member

    def by_spelling(self, full: str, name: _Name) -> Hashable:
        """Only its style has changed, as from `readLine` to `read_line`."""
        return self.alias.get(name.owner, name.owner), spelling(name.member)

    def by_member(self, full: str, name: _Name) -> Hashable:
        """Its class has another name now."""
        return None if name.owner in self.owners_there else (name.member, self._place(full))

    def by_place(self, full: str, name: _Name) -> Hashable:
        if name.member.startswith("__"):  # Python gives such a name its meaning
            return None
        return self.alias.get(name.owner, name.owner), self._place(full)

    def by_steps(self, full: str, name: _Name) -> Hashable:
        """It has another name and another owner, so it needs steps of its own to be known by."""
        known = self._known(self.steps.get(full, ())) - {"?"}
        return self._place(full) if known and not name.member.startswith("__") else None

    def _place(self, full: str) -> Hashable:
        return self._known(self.callers[full]), self._known(self.steps.get(full, ()))

    def _known(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset("?" if n in self.unmatched else self.alias.get(n, n) for n in names)

    def sort(self, key: Key) -> dict[Hashable, list[str]]:
        groups = defaultdict(list)
        for full, name in self.unmatched.items():
            if (value := key(self, full, name)) is not None:
                groups[value].append(full)
        return groups


Key = Callable[[_Version, str, _Name], Hashable]
# The surest evidence first.
_KEYS: tuple[Key, ...] = (
    _Version.by_name,
    _Version.by_owner,
    _Version.by_spelling,
    _Version.by_member,
    _Version.by_place,
    _Version.by_steps,
)


def match(old: Steps, new: Steps, plausible: Plausible = lambda old, new: True) -> dict[str, str]:
    """The new name of each function that moved or was renamed, given the steps that each takes.

    Calls alone cannot tell a new name from a new function that is used in the same way, so a
    caller who knows more can rule pairs out with `plausible`.
    """
    before, after = _Version(old, new), _Version(new, old)
    renames: dict[str, str] = {}
    for _ in range(ROUNDS):
        known = len(renames)
        for key in _KEYS:
            for was, now in _sure_pairs(before.sort(key), after.sort(key), plausible):
                renames[was] = before.alias[was] = now
                owner, successor = before.unmatched.pop(was).owner, after.unmatched.pop(now).owner
                if owner not in before.owners_there:
                    before.alias.setdefault(owner, successor)
        if len(renames) == known:
            break
    return renames


def _sure_pairs(
    old: dict[Hashable, list[str]], new: dict[Hashable, list[str]], plausible: Plausible
) -> Iterator[tuple[str, str]]:
    for key, names in old.items():
        if max(len(names), len(rivals := new.get(key, []))) <= RIVALS:
            pairs = [(was, now) for was in names for now in rivals if plausible(was, now)]
            uses = Counter(name for pair in pairs for name in pair)
            yield from (pair for pair in pairs if uses[pair[0]] == uses[pair[1]] == 1)


def findings(renames: Mapping[str, str]) -> list[Finding]:
    """One note for each function, or for each class or module whose functions went together."""
    causes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for was, now in sorted(renames.items()):
        causes[_cause(was, now)].append(was)
    return [_finding(cause, names, renames) for cause, names in causes.items()]


def _cause(was: str, now: str) -> tuple[str, str]:
    before, after = _parse(was), _parse(now)
    if short(was) == short(now):
        return was.partition(":")[0], now.partition(":")[0]
    if before and after and before.member == after.member and before.holder and after.holder:
        return before.owner, after.owner
    return was, now


def _finding(cause: tuple[str, str], names: list[str], renames: Mapping[str, str]) -> Finding:
    was, now = cause if len(names) > 1 else (names[0], renames[names[0]])
    subject = short(renames[names[0]])
    if short(names[0]) == subject:
        tops = sorted({short(name).partition(".")[0] for name in names})
        what = subject if len(names) == 1 else listed(tops)
        message = f"{what} moved from {cause[0]} to {cause[1]}"
    else:
        same_module = was.partition(":")[0] == now.partition(":")[0]
        subject = short(now)
        message = f"{short(was)} is now {subject if same_module else now}"
    return Finding("renamed", "note", subject, message, renames[names[0]])
