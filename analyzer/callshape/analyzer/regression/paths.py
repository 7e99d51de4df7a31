"""Paths: the traces of the `calls` view, with the details that tell one edit from another.

A path is the text of its steps, with spaces between. Beside the view's events it names the
helpers that were inlined, and it ends with a result that is True, False or None:

    ~shop.cart:Cart._check +list.append shop.cart:Cart.total file.write callback =None
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise

from msgspec import Struct

from callshape.analyzer.core.calls import (
    ENDINGS,
    RAISE,
    UNFINISHED,
    Call,
    Function,
    Outcome,
    Run,
    Step,
    role_of,
)
from callshape.analyzer.core.traces import Events, Site
from callshape.analyzer.views.calls import Body, bodies

HELPER, MUTATOR, RESULT = "~", "+", "="

FOLDED = RESULT + "folded"  # opens a path whose loops are folded

EXACT = 32  # a path with more steps has its loops folded
VARIETY = 8  # past this many paths through one function, a test keeps only those that add a turn

Sites = tuple[Site | None, ...]

_FINALIZER = ".__del__"
_ENDINGS = ENDINGS | {outcome: (RESULT + outcome,) for outcome in ("True", "False", "None")}


class Path(Struct, frozen=True, cache_hash=True, gc=False):
    function: str
    text: str
    sites: Sites  # the line behind each step


class _Paths(dict[Body, Path | None]):
    """Remembers the bodies that can come again. A finalizer has no path."""

    def __missing__(self, body: Body) -> Path | None:
        path = None if body[0].name.endswith(_FINALIZER) else _path(*body)
        if len(body[2]) <= EXACT and all(inner.values is None for inner in body[2]):
            self[body] = path
        return path


def taken(runs: Iterable[Run]) -> Iterator[tuple[Run, list[Path]]]:
    """The paths that each run took."""
    known = _Paths()
    for run in runs:
        found: dict[str, list[Path]] = defaultdict(list)
        for path in filter(None, dict.fromkeys(map(known.__getitem__, bodies(run)))):
            found[path.function].append(path)
        kept = [paths if len(paths) <= VARIETY else _varied(paths) for paths in found.values()]
        yield run, [*chain.from_iterable(kept)]


def _path(function: Function, outcome: Outcome, made: Sequence[Step | Call]) -> Path:
    steps = [(step, inner.site) for inner in made if (step := _step(inner.function))]
    if len(steps) > EXACT:
        steps = [(FOLDED, None), *[steps[index] for index in fold([step for step, _ in steps])]]
    steps += [(ending, None) for ending in _ENDINGS.get(outcome, ())]
    text = " ".join([step for step, _ in steps])
    return Path(function.name, text, tuple([site for _, site in steps]))


@cache
def _step(function: Function) -> str:
    if function.name.endswith((_FINALIZER, "<lambda>", "<genexpr>")):
        return ""
    if function.kind == "mutator":
        return MUTATOR + function.name
    return HELPER + function.name if role_of(function) == "helper" else function.name


def fold(steps: Sequence[str]) -> list[int]:
    """Which steps stay when each loop goes whose every turn has been taken twice before."""
    kept = [0]
    tail = {steps[0]: 0}  # where each step stands in `kept`, since the last new turn
    turns: Counter[tuple[str, str]] = Counter()
    for index, turn in enumerate(pairwise(steps), 1):
        turns[turn] += 1
        if turns[turn] <= 2:
            tail.clear()
        if turn[1] in tail:
            while len(kept) - 1 > tail[turn[1]]:
                del tail[steps[kept.pop()]]
        else:
            tail[turn[1]] = len(kept)
            kept.append(index)
    return kept


def _varied(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    seen: set[tuple[str, str]] = set()
    by_text = {path.text: path for path in paths}
    for path in sorted(by_text.values(), key=lambda path: (len(path.sites), path.text)):
        turns = turns_in([path.text.split()])
        if len(kept) < VARIETY or not turns <= seen:
            kept.append(path)
            seen |= turns
    return kept


def turns_in(paths: Iterable[Sequence[str]]) -> set[tuple[str, str]]:
    """Which step follows which. Neither folding nor the limit on variety loses any of these."""
    return {turn for steps in paths for turn in pairwise(["", *steps, ""])}


def name_of(step: str) -> str:
    return step.lstrip(HELPER + MUTATOR)


def is_event(step: str) -> bool:
    """Whether the `calls` view shows this step."""
    return not step.startswith((HELPER, RESULT))


def is_outside(step: str) -> bool:
    """Whether this is a call on a resource or a callback."""
    return is_event(step) and not (":" in step or step[0] == MUTATOR or step in (RAISE, UNFINISHED))


def events_of(steps: Iterable[str]) -> Events:
    return tuple(name_of(step) for step in steps if is_event(step))


def steps_in(paths: Iterable[str]) -> set[str]:
    return {step for path in paths for step in path.split()}


def helpers_in(paths: Iterable[str]) -> Iterator[str]:
    return (name_of(step) for step in steps_in(paths) if step[0] == HELPER)
