"""The `calls` view: one trace for each call of a public function, of what it calls directly.

Private helpers, closures and properties are inlined into their public caller, so extracting or
renaming one changes no trace. One that is called from outside has no such caller, and gets
traces of its own.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from callshape.analyzer.core.calls import Call, Function, Run
from callshape.analyzer.core.traces import Pairs, Subject, Trace

# The last event of a call that did not return.
ENDINGS: dict[str | None, tuple[str, ...]] = {"raised": ("raise",), "unfinished": ("unfinished",)}
TRACED = frozenset(["function", "property", "span"])


def cut(runs: Iterable[Run]) -> Iterator[Trace]:
    for run in runs:
        for call, made in bodies(run):
            yield _trace(run, call, [inner for inner in made if not is_inlined(inner.function)])


def bodies(run: Run) -> Iterator[tuple[Call, list[Call]]]:
    """Each call that has a trace, as it ends, with the calls made by it and by its helpers."""
    made_by: dict[Call | None, list[Call]] = {}
    owners: set[Call] = set()
    for call in run.calls:
        if call.outcome is None:
            function, made = call.function, made_by.get(call.caller)
            if made is not None:
                made.append(call)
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
def is_inlined(function: Function) -> bool:
    if function.kind != "function":
        return function.kind == "property"
    return any(map(is_private, function.name.partition(":")[2].split(".")))


def is_private(word: str) -> bool:
    return word.startswith(("_", "<")) and not (word.startswith("__") and word.endswith("__"))


@cache
def subject_of(function: Function) -> Subject:
    return Subject(function.name, "calls", function.component, function.site)


def _trace(run: Run, call: Call, made: list[Call]) -> Trace:
    ending = ENDINGS.get(call.outcome, ())
    events = (*[inner.function.name for inner in made], *ending)
    sites = (*[inner.site for inner in made], *[None for _ in ending])
    values = None
    if any(inner.values is not None for inner in made):
        values = (*[inner.values or {} for inner in made], *[{} for _ in ending])
    concurrent = _among(run.concurrent, events) if run.concurrent else run.concurrent
    return Trace(run.id, events, subject_of(call.function), True, values, sites, concurrent)


def _among(pairs: Pairs, events: Iterable[str]) -> Pairs:
    names = set(events)
    if len(names) ** 2 < len(pairs):
        return frozenset((a, b) for a in names for b in names if (a, b) in pairs)
    return frozenset(pair for pair in pairs if names.issuperset(pair))
