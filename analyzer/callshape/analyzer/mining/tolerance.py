"""Sets the anomaly threshold, and finds the counting rules, from the training traces alone."""

from collections import Counter, defaultdict
from collections.abc import Collection
from heapq import nlargest
from itertools import islice

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.tolerance import Odds, Tolerance
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.evidence.outline import taken_once
from callshape.analyzer.mining.evidence.sample import numbers_of_times

FEWEST_TRACES = 100
WITNESSES = 50  # distinct traces that must have an event, for a rule on its count
FALSE_ALARMS, FEWEST_ALARMS = 0.0005, 3  # the training traces at or above the threshold
MOST_BRANCHING = 20_000  # nondeterministic transitions; replay on more takes too long
GLANCE = 500  # traces, to rule out most events cheaply
NEW_MIXES, MOST_MIXES = 0.01, 1_000


def calibrate(traces: TraceSet, automaton: Automaton) -> Tolerance | None:
    if traces.total < FEWEST_TRACES:
        return None
    # Negative traces show that near misses matter.
    harmless = 0.0 if traces.negatives else _threshold(traces, automaton)
    fixed, equal = _counting_rules(traces.counts, automaton)
    tolerance = Tolerance(harmless, fixed, equal, _mixes(traces) if harmless else ())
    return None if tolerance == Tolerance() else tolerance


def _threshold(traces: TraceSet, automaton: Automaton) -> float:
    """How surprising the training traces would have been, each without itself."""
    alarms = max(FEWEST_ALARMS, round(FALSE_ALARMS * traces.total))
    branching = len(automaton.transitions) - sum(map(len, automaton.out))
    if taken_once(automaton) < alarms or branching > MOST_BRANCHING:
        return 0.0
    odds = Odds(automaton, held_out=True)
    trodden = Automaton.build(
        START,
        {state: times for state, times in automaton.accepting.items() if times > 1},
        ((t.source, t.event, t.target, t.count) for t in automaton.transitions if t.count > 1),
    )
    lone = (t for t, times in traces.counts.items() if times == 1 and not trodden.accepts(t))
    highest = nlargest(alarms, (max(departures, default=0.0) for _, departures in map(odds, lone)))
    return highest[-1] if len(highest) == alarms else 0.0


def _counting_rules(
    traces: Collection[Events], automaton: Automaton
) -> tuple[dict[str, int], tuple[Events, ...]]:
    if len(traces) < WITNESSES or not (live := _countable(traces, automaton)):
        return {}, ()
    places: dict[str, list[int]] = {event: [] for event in sorted(live)}
    for number, trace in enumerate(traces):
        for event in filter(live.__contains__, trace):
            places[event].append(number)
    fixed, groups = {}, defaultdict(list)
    for event, numbers in places.items():
        if len(times := Counter(numbers).values()) >= WITNESSES:
            groups[tuple(numbers)].append(event)
            if min(times) == max(times):
                fixed[event] = min(times)
    return fixed, tuple(tuple(group) for group in groups.values() if len(group) > 1)


def _countable(traces: Collection[Events], automaton: Automaton) -> set[str]:
    """The events that a counting rule might be about, by their totals and a few traces."""
    totals: dict[str, int] = defaultdict(int)
    for transition in automaton.transitions:
        totals[transition.event] += transition.count
    sharing = Counter(totals.values())
    kinds = numbers_of_times(islice(traces, GLANCE))
    return {
        event
        for event, total in totals.items()
        if total >= WITNESSES and (len(kinds[event]) < 2 or sharing[total] > 1)
    }


def _mixes(traces: TraceSet) -> tuple[Events, ...]:
    mixes = Counter[frozenset[str]]()
    for trace, times in traces.counts.items():
        mixes[frozenset(trace)] += times
        if len(mixes) > MOST_MIXES:
            return ()
    if [*mixes.values()].count(1) > NEW_MIXES * traces.total:
        return ()
    return tuple(sorted(tuple(sorted(mix)) for mix in mixes))
