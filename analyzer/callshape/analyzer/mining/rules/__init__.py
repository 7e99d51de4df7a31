"""Finds the temporal rules that traces follow."""

from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.mining.options import SUPPORT
from callshape.analyzer.mining.rules.pairs import PairRules
lazy from callshape.analyzer.mining.rules.growth import grow


def mine_rules(
    traces: TraceSet, support: float = SUPPORT, confidence: float = 1.0, max_length: int = 2
) -> list[Rule]:
    """Every rule whose premise occurs at least `support` times as often as there are traces."""
    rules = PairRules(traces, support).holding()
    return with_grown_rules(rules, traces, support, confidence, max_length)


def with_grown_rules(
    pairs: list[Rule], traces: TraceSet, support: float, confidence: float, max_length: int
) -> list[Rule]:
    """Add the rules that are longer or weaker than the pairs which always hold."""
    if max_length == 2 and confidence == 1:
        return pairs
    return sorted(pairs + grow(traces, support, confidence, max_length))
