"""The `calls` view: one trace for each call of a public function, of what it calls directly.

Private helpers, closures and properties are inlined into their public caller, so extracting or
renaming one changes no trace. One that is called from outside has no such caller, and gets
traces of its own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice

from callshape.analyzer.core.calls import ENDINGS, Call, Function, Outcome, Run, Step, role_of
from callshape.analyzer.core.traces import Events, Pairs, Site, Subject, Trace, Values

SHORT = 64  # bodies of up to this many calls are likely to come again
BATCH = 1 << 14  # bodies that are counted in one go
MOST_HELD = 1 << 16  # distinct bodies that wait for more of their like

# A call that has a trace, with the calls made by it and by its helpers. Those without values
# stand as their steps, so that equal bodies are equal values and a long one takes little memory.
Body = tuple[Function, Outcome, tuple[Step | Call, ...]]


def cut(runs: Iterable[Run]) -> Iterator[Trace]:
    """A trace that comes again in its run is mostly the same object, as making one is slow."""
    for run in runs:
        known: dict[Body, Trace] = {}
        for body in bodies(run):
            if (trace := known.get(body)) is None:
                trace = _trace(run, body, 1)
                if len(body[2]) <= SHORT and len(known) < MOST_HELD:
                    known[body] = trace
            yield trace


def tally(runs: Iterable[Run]) -> Iterator[Trace]:
    """As `cut`, but a trace that comes again in its run mostly just adds to its `times`."""
    return (_trace(run, body, times) for run in runs for body, times in _counted(run))


def _counted(run: Run) -> Iterator[tuple[Body, int]]:
    rest, counts = bodies(run), Counter[Body]()
    for first in rest:
        counts.update(chain([first], islice(rest, BATCH)))
        if len(counts) > MOST_HELD:
            yield from counts.items()
            counts.clear()
    yield from counts.items()


def bodies(run: Run) -> Iterator[Body]:
    """Each body as its call ends. A helper adds to the list of its caller."""
    for call in run.calls:
        caller = call.caller
        above = None if caller is None else caller.made
        if call.outcome is None:
            step = call.step or _step(call.function, call.site)
            if above is not None:
                above.append(step if call.values is None else call)
            if step.role == "public":
                call.made = []
            elif step.role == "helper":
                call.made = [] if above is None else above
        elif (made := call.made) is not None:
            call.made = None
            if made is not above:
                yield call.function, call.outcome, tuple(made)


@cache
def _step(function: Function, site: Site | None) -> Step:
    return Step(function, site, role_of(function))


def _trace(run: Run, body: Body, times: int) -> Trace:
    spell = _spell if len(body[2]) <= SHORT else _spell.__wrapped__
    subject, events, values, sites = spell(*body)
    concurrent = run.concurrent and _among(run.concurrent, events)
    return Trace(run.id, events, subject, True, values, sites, concurrent, False, times)


@cache
def _subject(function: Function) -> Subject:
    return Subject(function.name, "calls", function.component, function.site)


@lru_cache(1 << 16)
def _spell(
    function: Function, outcome: Outcome, body: tuple[Step | Call, ...]
) -> tuple[Subject, Events, tuple[Values, ...] | None, tuple[Site | None, ...]]:
    made = [inner for inner in body if role_of(inner.function) != "helper"]
    ending = ENDINGS.get(outcome, ())
    events = (*[inner.function.name for inner in made], *ending)
    sites = (*[inner.site for inner in made], *[None for _ in ending])
    values = None
    if any(inner.values is not None for inner in made):
        values = (*[inner.values or {} for inner in made], *[{} for _ in ending])
    return _subject(function), events, values, sites


def _among(pairs: Pairs, events: Iterable[str]) -> Pairs:
    names = set(events)
    if len(names) ** 2 < len(pairs):
        return frozenset((a, b) for a in names for b in names if (a, b) in pairs)
    return frozenset(pair for pair in pairs if names.issuperset(pair))
