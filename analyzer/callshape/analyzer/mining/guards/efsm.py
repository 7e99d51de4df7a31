"""The learner of automata with guards.

    classify -> spell the traces in symbols -> merge -> enforce the classifiers -> write guards

A symbol is an event together with one cell of its values. Over symbols the automaton is an
ordinary deterministic one, so the default learner merges and steers it. As the cells of an event
never overlap, each event and its values then have one transition at most.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.guards import values_of
from callshape.analyzer.core.habits import EDGE
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, Trace, TraceSet
from callshape.analyzer.mining.evidence import learner as evidence
from callshape.analyzer.mining.evidence.unfolding import Unfolding
from callshape.analyzer.mining.guards import tree
from callshape.analyzer.mining.guards.cells import Cells, Use
from callshape.analyzer.mining.guards.examples import Classify
from callshape.analyzer.mining.options import Classifier, MineOptions

Allowed = frozenset[str] | None


def learn(
    traces: TraceSet, rules: Sequence[Rule], options: MineOptions
) -> tuple[Automaton, Sequence[Rule]]:
    alphabet = _Alphabet(traces, _classifier(options.classifier))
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


class _Alphabet:
    """The symbols of the events that have guards. Any other event is its own symbol."""

    def __init__(self, traces: TraceSet, classify: Classify) -> None:
        positives = sorted(_positives(traces), key=lambda t: (t.events, repr(t.values)))
        learned = {event: Cells(uses, classify) for event, uses in _uses(positives).items()}
        self.cells = {event: cells for event, cells in learned.items() if len(cells.cases) > 1}
        self.cell_of: dict[str, int] = {}
        self.event_of: dict[str, str] = {}
        self.spelled = TraceSet(traces.subject)
        found = {event: iter(cells.of_use) for event, cells in self.cells.items()}
        for trace in positives:
            symbols = (self._symbol(e, next(found[e])) if e in found else e for e in trace.events)
            self.spelled.add(Trace(trace.id, tuple(symbols)))
        self._add_negatives(traces)

    def _symbol(self, event: str, cell: int) -> str:
        symbol = f"{event}\x1f{cell}"
        self.event_of[symbol], self.cell_of[symbol] = event, cell
        return symbol

    def _add_negatives(self, traces: TraceSet) -> None:
        """One whose values lie in no cell gets a symbol that no model has."""
        for trace in _negatives(traces):
            values = values_of(trace)
            symbols: Events = tuple(
                f"{event}\x1f{self.cells[event].find(data)}" if event in self.cells else event
                for event, data in zip(trace.events, values, strict=True)
            )
            if self.event_of and symbols in self.spelled.counts:
                raise CallshapeError(
                    f"no guard tells the negative trace {trace.id} from the positive"
                    f" {self.spelled.origins[symbols][0]}"
                )
            self.spelled.add(Trace(trace.id, symbols, positive=False))

    def allowed_after(self, symbol: str) -> Allowed:
        if symbol not in self.event_of:
            return None
        return self.cells[self.event_of[symbol]].allowed[self.cell_of[symbol]]


def _positives(traces: TraceSet) -> Iterator[Trace]:
    if valued := [trace for trace in traces.valued if trace.positive]:
        yield from valued
        bare = Counter(traces.counts) - Counter(trace.events for trace in valued)
        yield from (Trace(traces.origins[events][0], events) for events in bare.elements())


def _negatives(traces: TraceSet) -> Iterator[Trace]:
    yield from (valued := [trace for trace in traces.valued if not trace.positive])
    bare = traces.negatives.keys() - {trace.events for trace in valued}
    yield from (Trace("without values", events) for events in sorted(bare))


def _uses(traces: Sequence[Trace]) -> dict[str, list[Use]]:
    uses = defaultdict(list)
    for trace in traces:
        before, after = (EDGE, *trace.events), (*trace.events[1:], EDGE)
        values = values_of(trace)
        for event, use in zip(trace.events, map(Use, before, values, after), strict=True):
            uses[event].append(use)
    return uses


def _consistent(automaton: Automaton, traces: TraceSet, alphabet: _Alphabet) -> Automaton:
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


def _guarded(automaton: Automaton, alphabet: _Alphabet) -> Automaton:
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
