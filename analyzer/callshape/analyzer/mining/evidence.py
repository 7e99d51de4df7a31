"""The default learner: Bayesian state merging, steered by the rules that are significant.

    sample -> merge -> refine -> run all traces -> separate what rules and negatives tell apart

The first three steps cost the most, and see a bounded sample. See docs/default-learner.md.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.bayes import BayesScore
from callshape.analyzer.mining.merging import Graph, merge_states
from callshape.analyzer.mining.monitor import MONITORS, Monitor
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.mining.prior import Prior
from callshape.analyzer.mining.refinement import Fit
from callshape.analyzer.mining.sample import Sample, draw
from callshape.analyzer.mining.separation import affordable, separate
from callshape.analyzer.mining.significance import significant
from callshape.analyzer.mining.steering import broken_rules
from callshape.analyzer.mining.unfolding import Unfolding

SAMPLE, LARGE_SAMPLE = 20_000, 100_000  # nodes of the prefix tree
UNSETTLED = 20  # transitions that the sample takes only once, beyond which it is too small


def learn(
    traces: TraceSet,
    rules: Sequence[Rule],
    options: MineOptions,
    event_of: Mapping[str, str] | None = None,
) -> tuple[Automaton, Sequence[Rule]]:
    """Traces may be spelled in finer symbols; `event_of` gives the events that rules speak of."""
    if both := traces.negatives.keys() & traces.counts.keys():
        raise CallshapeError(f"{traces.origins[min(both)][0]} is also given as a negative trace")
    drawn, outline = _outline(traces.counts)
    unfolding = Unfolding[int | str](START, _Guess(outline).step)
    unfolding.run(traces.counts)
    automaton = unfolding.automaton()
    steering = broken = [] if options.steering == "off" else _broken(automaton, rules, event_of)
    if broken and options.rules is None:
        steering = significant(broken, automaton, drawn, event_of or {})
        while steering and not affordable(automaton, drawn, Monitor(steering, event_of)):
            steering = steering[: len(steering) // 2]
    negatives = list(filter(automaton.accepts, traces.negatives))
    if steering or negatives:
        monitor = MONITORS.get(options.steering, Monitor)(steering, event_of)
        automaton = separate(automaton, traces.counts, monitor, negatives)
        broken = _broken(automaton, broken, event_of)
    dropped = set(broken).difference(steering)
    return automaton, [rule for rule in rules if rule not in dropped]


def _broken(
    automaton: Automaton, rules: Sequence[Rule], event_of: Mapping[str, str] | None
) -> list[Rule]:
    if event_of:
        renamed = (replace(t, event=event_of.get(t.event, t.event)) for t in automaton.transitions)
        automaton = Automaton(tuple(renamed), automaton.accepting)
    return broken_rules(automaton, rules) if rules else []


def _outline(counts: Mapping[Events, int]) -> tuple[dict[Events, int], Automaton]:
    """A sample that is large enough, and the automaton that explains it best."""
    automaton = _infer(drawn := draw(counts, SAMPLE))
    if drawn != counts and sum(t.count == 1 for t in automaton.transitions) > UNSETTLED:
        automaton = _infer(drawn := draw(counts, LARGE_SAMPLE))
    return drawn, automaton


def _infer(counts: Mapping[Events, int]) -> Automaton:
    sample = Sample(counts)
    prior, graph = Prior(sample.counts), Graph(sample.out, sample.counts)
    merge_states(graph, BayesScore(graph, prior))
    fit = Fit(sample, prior, lambda state, event: graph.find(graph.out[state][event]))
    fit.refine()
    return fit.automaton()


class _Guess:
    """An automaton that goes on where it has no transition.

    An event that always leads to one state does so again. Any other leads to a spare state, named
    after the event, until two events in a row show the way back. That keeps guesses from adding
    transitions to states that are well known.
    """

    def __init__(self, automaton: Automaton) -> None:
        self._known: dict[str, dict[int, int]] = defaultdict(dict)
        self._targets: dict[str, set[int]] = defaultdict(set)
        for t in automaton.transitions:
            self._known[t.event][t.source] = t.target
            self._targets[t.event].add(t.target)

    def step(self, state: int | str, event: str) -> int | str:
        known = self._known[event]
        sources = {state} if isinstance(state, int) else self._targets[state]
        targets = {known[source] for source in known.keys() & sources} or self._targets[event]
        return min(targets) if len(targets) == 1 else event
