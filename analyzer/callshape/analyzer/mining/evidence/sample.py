"""The evidence that the default learner weighs: a bounded part of the traces, as a tree.

Counts are damped, so that each further repeat of a path says less. Where traces are copies of
each other with a new ending, as generated tests are, a repeat says next to nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, pairwise
from math import log, log1p
from zlib import crc32

from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.evidence.merging import END, Counts
from callshape.analyzer.mining.prefix_tree import ROOT, PrefixTree

INDEPENDENT, COPIED = 8.0, 0.5  # about how many repeats count in full
CONTEXT = 3  # events, in the Markov chain that says where independent traces would fork
FORKS = 1.0
CAUTION = 8  # repeats shared among the traces, since a few are little ground for generalising
EVENTS_PER_NODE = 10  # at most


class Sample:
    def __init__(self, counts: Mapping[Events, int]) -> None:
        tree = PrefixTree(dict.fromkeys(counts, 1))
        self.parent = tree.parent
        self.out: list[dict[str, int]] = [{} for _ in range(len(tree))]
        self.counts: list[Counts] = [{} for _ in range(len(tree))]
        visits = tree.visits
        for parent, event, child in tree.edges():
            self.out[parent][event] = child
            self.counts[parent][event] = visits[child]
        for node in tree.ends:
            self.counts[node][END] = 1
        self.independent = not self._forks_late(sum(counts.values()))
        if self.independent:
            looping = _looping(counts)
            for trace, times in counts.items():
                if repeats := times - 1 + CAUTION // len(counts):
                    self._repeat(trace, repeats, looping)
        self._damp(INDEPENDENT if self.independent else COPIED)

    def _forks_late(self, traces: int) -> bool:
        """Whether traces part at prefixes that chance would hardly bring one of them to."""
        contexts: list[Events] = [()] * len(self.out)
        choices: dict[Events, list[str]] = defaultdict(list)
        for node, children in enumerate(self.out):
            choices[contexts[node]] += self.counts[node]
            for event, child in children.items():
                contexts[child] = (*contexts[node][1 - CONTEXT :], event)
        tallies = {context: Counter(made) for context, made in choices.items()}
        rarity = [-log(traces)] * len(self.out)  # minus the logarithm of the visits expected
        for node, children in enumerate(self.out):
            tally, total = tallies[contexts[node]], len(choices[contexts[node]])
            for event, child in children.items():
                rarity[child] = rarity[node] + log(total / tally[event])
        forks = [rarity[node] for node, counts in enumerate(self.counts) if len(counts) > 1]
        return sum(forks) > FORKS * len(forks)

    def _repeat(self, trace: Events, times: int, looping: set[str]) -> None:
        """Count a trace again, until it loops: how often a loop runs is rarely left to chance."""
        node, seen = ROOT, set()
        for pair in pairwise((END, *trace, END)):
            if pair in seen and pair[1] in looping:
                return
            seen.add(pair)
            self.counts[node][pair[1]] += times
            node = self.out[node].get(pair[1], ROOT)

    def _damp(self, full: float) -> None:
        for counts in self.counts:
            for event, times in counts.items():
                if times > 1:
                    counts[event] = max(1, round(full * log1p(times / full)))


def _looping(traces: Iterable[Events]) -> set[str]:
    """The events that some trace has many times, or that come in several different numbers."""
    numbers = numbers_of_times(traces)
    return {event for event, times in numbers.items() if max(times) >= 4 or len(times) >= 3}


def numbers_of_times(traces: Iterable[Events]) -> dict[str, set[int]]:
    """For each event, how often it comes in the traces that have it."""
    numbers = defaultdict(set)
    for event, times in {number for trace in traces for number in Counter(trace).items()}:
        numbers[event].add(times)
    return numbers


def draw(counts: Mapping[Events, int], size: int) -> dict[Events, int]:
    """Traces for a tree of about this many nodes, chosen by content, with counts to scale."""
    if sum(map(len, counts)) <= size:
        return dict(counts)
    drawn = Counter[Events]()
    nodes: dict[tuple[int, str], int] = defaultdict(count(1).__next__)
    share, room = 1.0, EVENTS_PER_NODE * size
    for lot, trace in sorted((_lot(trace) / times, trace) for trace, times in counts.items()):
        if len(nodes) >= size or room <= 0:
            share = lot
            break
        drawn[beginning := trace[:size]] += counts[trace]
        room, node = room - len(beginning), ROOT
        for event in beginning:
            node = nodes[node, event]
    return {trace: max(1, round(share * times)) for trace, times in drawn.items()}


def _lot(trace: Events) -> float:
    """A number from 0 to 1. Multiplying mixes the checksum, which is linear."""
    return crc32(" ".join(trace).encode(errors="replace")) * 0.6180339887498949 % 1
