"""The learner of automata with guards.

    classify -> spell the traces in symbols -> merge -> enforce the classifiers -> write guards

Over symbols the automaton is an ordinary deterministic one, so the default learner merges and
steers it. As the cells of an event never overlap, each event and its values then have one
transition at most.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.habits import EDGE
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.mining.evidence import learner as evidence
from callshape.analyzer.mining.evidence.unfolding import Unfolding
from callshape.analyzer.mining.guards import tree
from callshape.analyzer.mining.guards.alphabet import Alphabet
from callshape.analyzer.mining.guards.examples import Classify
from callshape.analyzer.mining.options import Classifier, MineOptions

Allowed = frozenset[str] | None


def learn(
    traces: TraceSet, rules: Sequence[Rule], options: MineOptions
) -> tuple[Automaton, Sequence[Rule]]:
    alphabet = Alphabet(traces, _classifier(options.classifier))
    if not alphabet.event_of:
        return evidence.learn(traces, rules, options)
    spelled = alphabet.spelled
    automaton, kept = evidence.learn(spelled, rules, options, event_of=alphabet.event_of)
    return _guarded(_consistent(automaton, spelled, alphabet), alphabet), kept


def _classifier(name: Classifier) -> Classify:
    if name == "tree":
        return tree.classify
    from callshape.analyzer.mining.guards import scikit

    return partial(scikit.classify, name)


def _consistent(automaton: Automaton, traces: TraceSet, alphabet: Alphabet) -> Automaton:
    """Where a state offers what a classifier rules out, give that cell a copy of the state.

    That only takes paths away, so rules and negative traces are still respected.
    """
    offered = [
        {alphabet.event_of.get(symbol, symbol) for symbol in out}
        | ({EDGE} if state in automaton.accepting else set())
        for state, out in enumerate(automaton.out)
    ]

    def step(copy: tuple[int, Allowed], symbol: str) -> tuple[int, Allowed]:
        target, allowed = automaton.out[copy[0]][symbol][0].target, alphabet.allowed_after(symbol)
        return target, None if allowed is None or offered[target] <= allowed else allowed

    unfolding = Unfolding[tuple[int, Allowed]]((START, None), step)
    unfolding.run(traces.counts)
    return unfolding.automaton()


def _guarded(automaton: Automaton, alphabet: Alphabet) -> Automaton:
    """Symbols of one event that join the same two states become one transition."""
    symbols: dict[tuple[int, str, int], Counter[int]] = defaultdict(Counter)
    for t in automaton.transitions:
        event = alphabet.event_of.get(t.event, t.event)
        symbols[t.source, event, t.target][alphabet.cell_of.get(t.event, 0)] += t.count
    guards = {event: cache(cells.guard) for event, cells in alphabet.cells.items()}
    edges = (
        (s, event, t, cells.total(), guards[event](frozenset(cells)) if event in guards else None)
        for (s, event, t), cells in symbols.items()
    )
    return Automaton.build(START, automaton.accepting, edges)
