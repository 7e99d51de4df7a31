"""Rules on single traces: how surprising each is, and in what way it goes wrong."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, cached_property, lru_cache, reduce
from itertools import accumulate, takewhile
from operator import attrgetter, getitem
from typing import Any
lazy import pickle

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer.checking.traces.reordering import fitting_order, usual_order
from callshape.analyzer.checking.traces.surprise import Assessor
from callshape.analyzer.core.automaton import START, Automaton, States, reachable
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Events, Pairs, Trace
lazy from callshape.analyzer.checking.traces import habits
lazy from callshape.analyzer.checking.traces.guards import Explainer

REMEMBERED = 1 << 16  # rulings


class Fault(Struct, frozen=True, gc=False):
    """A way of going wrong, which many traces may share."""

    model: str
    way: Hashable
    flagged: bool


class Departure(Struct, frozen=True, gc=False):
    at: int  # how many events the automaton can follow,
    states: States  # and where they lead


Reason = Departure | str | Finding  # a string is a counting rule that is broken


class Ruling(Struct, frozen=True, gc=False):
    model: str
    surprise: float = 0.0
    flagged: bool = False
    fault: Fault | None = None
    events: Events = ()  # that show the fault, with those that overlapped in their usual order
    reason: Reason = ""


class Judge:
    """Pickles as its models, and each process that unpickles it many times gets one judge."""

    def __init__(self, models: Sequence[Model], strict: bool) -> None:
        self.models, self._strict = {model.name: model for model in models}, strict
        self._assessor = cache(lambda name: Assessor(self.models[name]))
        self._explainer = cache(self._make_explainer)
        self.by_order = lru_cache(REMEMBERED)(self._by_order)

    def _make_explainer(self, name: str) -> Callable[[Trace], Finding | None]:
        return Explainer(self.models[name])

    def by_values(self, trace: Trace, by_order: Ruling) -> Ruling | None:
        model = self.models[by_order.model]
        finding = self._explainer(model.name)(trace)
        if not finding and model.habits:
            finding = habits.explain(model, model.habits, trace)
        if not finding:
            return None
        fault = Fault(model.name, finding.id, True)
        return Ruling(model.name, by_order.surprise, True, fault, trace.events, finding)

    def _by_order(
        self, name: str, events: Events, concurrent: Pairs, partial: bool, valued: bool
    ) -> Ruling:
        if (model := self.models.get(name)) is None:
            return Ruling(name)
        automaton = model.automaton
        if (concurrent or model.concurrent) and not automaton.accepts(events):
            pairs = {*concurrent, *model.concurrent}
            events = fitting_order(automaton, events, pairs) or usual_order(events, pairs)
        surprise, anomalous, fits, miscount = self._assessor(name)(events)
        if (fits and not miscount) or (partial and _lacks_only_events(automaton, events)):
            return Ruling(name, surprise)
        if fits and miscount:
            return Ruling(name, surprise, True, Fault(name, miscount, True), events, miscount)
        departure = _departure(automaton, events)
        flagged = self._strict or (anomalous and not (model.habits and valued))
        fault = Fault(name, (departure.states, events[departure.at : departure.at + 1]), flagged)
        return Ruling(name, surprise, flagged, fault, events, departure)

    @cached_property
    def _pickled(self) -> bytes:
        models = [replace(model, examples=(), findings=()) for model in self.models.values()]
        return pickle.dumps((models, self._strict))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


@lru_cache(1)
def _unpickled(pickled: bytes) -> Judge:
    return Judge(*pickle.loads(pickled))


def _departure(automaton: Automaton, events: Events) -> Departure:
    positions = accumulate(events, getitem, initial=automaton.position())
    followed = list(takewhile(attrgetter("states"), positions))
    return Departure(len(followed) - 1, followed[-1].states)


def _lacks_only_events(automaton: Automaton, events: Events) -> bool:
    """Whether the trace would fit with more events in it."""

    def onward(state: int) -> Iterable[int]:
        return (t.target for each in automaton.out[state].values() for t in each)

    step = cache(lambda states, event: automaton.step(reachable(states, onward), event))
    return bool(reduce(step, events, frozenset([START])))
