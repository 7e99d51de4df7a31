"""The `calls` view: one trace for each call of a public function, of what it calls directly.

Private helpers, closures and properties are inlined into their public caller, so extracting or
renaming one changes no trace. One that is called from outside has no such caller, and gets
traces of its own.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from callshape.analyzer.core.calls import Call, Function, Outcome, Run
from callshape.analyzer.core.traces import Events, Pairs, Site, Subject, Trace, Values

# The last event of a call that did not return.
ENDINGS: dict[str | None, tuple[str, ...]] = {"raised": ("raise",), "unfinished": ("unfinished",)}
TRACED = frozenset(["function", "property", "span"])
SHORT = 64  # bodies of up to this many calls are likely to come again


def cut(runs: Iterable[Run]) -> Iterator[Trace]:
    for run in runs:
        for call, made in bodies(run):
            spell = _spell if len(made) <= SHORT else _spell.__wrapped__
            subject, events, values, sites = spell(call.function, call.outcome, tuple(made))
            concurrent = run.concurrent and _among(run.concurrent, events)
            yield Trace(run.id, events, subject, True, values, sites, concurrent)


def bodies(run: Run) -> Iterator[tuple[Call, list[Call]]]:
    """Each call that has a trace, as it ends, with the calls made by it and by its helpers.

    Of those it keeps only the function, site and values, so that a long body takes little memory.
    """
    made_by: dict[Call | None, list[Call]] = {}
    owners: set[Call] = set()
    for call in run.calls:
        if call.outcome is None:
            function, made = call.function, made_by.get(call.caller)
            if made is not None:
                made.append(_stand_in(function, call.site) if call.values is None else call)
            if function.kind not in TRACED:
                continue
            if made is None or not is_inlined(function):
                made = []
                owners.add(call)
            made_by[call] = made
        elif (made := made_by.pop(call, None)) is not None and call in owners:
            owners.remove(call)
            yield call, made


@cache
def _stand_in(function: Function, site: Site | None) -> Call:
    return Call(function, None, site)


@cache
def is_inlined(function: Function) -> bool:
    if function.kind != "function":
        return function.kind == "property"
    return any(map(is_private, function.name.partition(":")[2].split(".")))


def is_private(word: str) -> bool:
    return word.startswith(("_", "<")) and not (word.startswith("__") and word.endswith("__"))


@cache
def subject_of(function: Function) -> Subject:
    return Subject(function.name, "calls", function.component, function.site)


@lru_cache(1 << 16)
def _spell(
    function: Function, outcome: Outcome | None, body: tuple[Call, ...]
) -> tuple[Subject, Events, tuple[Values, ...] | None, tuple[Site | None, ...]]:
    made = [inner for inner in body if not is_inlined(inner.function)]
    ending = ENDINGS.get(outcome, ())
    events = (*[inner.function.name for inner in made], *ending)
    sites = (*[inner.site for inner in made], *[None for _ in ending])
    values = None
    if any(inner.values is not None for inner in made):
        values = (*[inner.values or {} for inner in made], *[{} for _ in ending])
    return subject_of(function), events, values, sites


def _among(pairs: Pairs, events: Iterable[str]) -> Pairs:
    names = set(events)
    if len(names) ** 2 < len(pairs):
        return frozenset((a, b) for a in names for b in names if (a, b) in pairs)
    return frozenset(pair for pair in pairs if names.issuperset(pair))
