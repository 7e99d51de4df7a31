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
from callshape.analyzer.mining.monitor import MONITORS
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.mining.prior import Prior
from callshape.analyzer.mining.refinement import Fit
from callshape.analyzer.mining.sample import Sample, draw
from callshape.analyzer.mining.separation import separate
from callshape.analyzer.mining.significance import significant
from callshape.analyzer.mining.steering import broken_rules
from callshape.analyzer.mining.unfolding import Unfolding


def learn(
    traces: TraceSet,
    rules: Sequence[Rule],
    options: MineOptions,
    event_of: Mapping[str, str] | None = None,
) -> tuple[Automaton, Sequence[Rule]]:
    """Traces may be spelled in finer symbols; `event_of` gives the events that rules speak of."""
    if both := traces.negatives.keys() & traces.counts.keys():
        raise CallshapeError(f"{traces.origins[min(both)][0]} is also given as a negative trace")
    drawn = draw(traces.counts)
    automaton = _generalise(traces.counts, drawn)
    steering = broken = [] if options.steering == "off" else _broken(automaton, rules, event_of)
    if broken and options.rules is None:
        steering = significant(broken, automaton, drawn, event_of or {})
    negatives = list(filter(automaton.accepts, traces.negatives))
    if steering or negatives:
        monitor = MONITORS.get(options.steering, MONITORS["exact"])(steering, event_of)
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


def _generalise(counts: Mapping[Events, int], drawn: Mapping[Events, int]) -> Automaton:
    sample = Sample(drawn)
    prior = Prior(len({choice for choices in sample.counts for choice in choices}))
    graph = Graph(sample.out, sample.counts)
    merge_states(graph, BayesScore(graph, prior))
    fit = Fit(sample, prior, lambda state, event: graph.find(graph.out[state][event]))
    fit.refine()
    unfolding = Unfolding(START, _Guess(fit.automaton()).step)
    unfolding.run(counts)
    return unfolding.automaton()


class _Guess:
    """An automaton that goes on where it has no transition.

    If an event always loops or always leads to one state, it does so again. If not, it leads to
    a spare state of its own, which keeps guesses away from what is well known.
    """

    def __init__(self, automaton: Automaton) -> None:
        self._known = {(t.source, t.event): t.target for t in automaton.transitions}
        self._targets: dict[str, set[int]] = defaultdict(set)
        for t in automaton.transitions:
            self._targets[t.event].add(t.target)
        self._spare: dict[str, int] = defaultdict(lambda: automaton.size + len(self._spare))

    def step(self, state: int, event: str) -> int:
        if (state, event) in self._known:
            return self._known[state, event]
        targets = self._targets[event]
        return min(targets) if len(targets) == 1 else self._spare[event]
