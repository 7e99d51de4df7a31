"""The evidence that the default learner weighs: a bounded part of the traces, as a tree.

Traces are seldom independent. A test suite runs one path thousands of times, and generated
tests extend each other. So counts are damped: each further repeat says less.
"""

from collections.abc import Iterable, Mapping
from math import log1p
from zlib import crc32

from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.merging import END, Counts
from callshape.analyzer.mining.prefix_tree import PrefixTree

DAMPING = 4.0  # about how many repeats count in full


class Sample:
    def __init__(self, counts: Mapping[Events, int], longest: int) -> None:
        """Traces are cut at `longest` events, and then do not count as having stopped."""
        tree = PrefixTree({trace[: longest + 1]: times for trace, times in counts.items()})
        self.parent = tree.parent
        self.out: list[dict[str, int]] = [{} for _ in range(len(tree))]
        self.counts: list[Counts] = [{} for _ in range(len(tree))]
        visits = tree.visits
        for parent, event, child in tree.edges():
            self.out[parent][event] = child
            self.counts[parent][event] = _damped(visits[child])
        for node, times in tree.ends.items():
            self.counts[node][END] = _damped(times)


def _damped(times: int) -> int:
    return 1 if times == 1 else round(DAMPING * log1p(times / DAMPING))


def draw(traces: Iterable[Events], events: int) -> list[Events]:
    """Traces with about this many events in all, chosen by their content alone."""
    drawn = []
    for _, trace in sorted((_hash(trace), trace) for trace in traces):
        drawn.append(trace)
        if (events := events - len(trace)) <= 0:
            break
    return drawn


def _hash(trace: Events) -> int:
    return crc32(" ".join(trace).encode(errors="replace"))
