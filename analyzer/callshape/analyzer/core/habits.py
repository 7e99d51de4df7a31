"""The habits of a theory whose proofs are too varied for a new one to fit their automaton.

They still share an order of steps and a vocabulary. Each of the two gives a score that grows as
a proof gets less like them.
"""

import re
from collections.abc import Iterator
from math import log
from statistics import fmean

from msgspec import Struct

from callshape.analyzer.core.guards import values_of
from callshape.analyzer.core.traces import Trace

EDGE = "(start or end)"  # the neighbour of a trace's first and last events
NOVELTY = 2  # the weight of the unseen, for each distinct event that was seen in a context

_WORD = re.compile(r"[^\W_]+")


def words_of(trace: Trace) -> set[str]:
    """Its events, and the words in its strings."""
    texts = (v for values in trace.values or () for v in values.values() if isinstance(v, str))
    return {*trace.events, *(word for text in texts for word in _WORD.findall(text))}


class Habits(Struct, frozen=True):
    following: dict[str, dict[str, int]]  # for each context, how often each event came next
    words: dict[str, int]  # how many traces have each
    most_disorder: float = 0.0
    most_strangeness: float = 0.0

    def steps(self, trace: Trace) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each event and the end, with what came just before: ever narrower contexts."""
        event, chained = EDGE, False
        for following, values in zip((*trace.events, EDGE), (*values_of(trace), {}), strict=True):
            sign = "+" if chained else "-"
            yield ("", sign, f"={event}", sign + event), following
            event, chained = following, ";" in values.values()

    def disorders(self, trace: Trace) -> list[float]:
        """For each step, how much less likely its context makes it, in nats (Witten-Bell)."""
        disorders = []
        for contexts, event in self.steps(trace):
            chances = [1.0 / (1 + len(self.words))]
            for context in contexts:
                seen = self.following.get(context, {})
                unseen = NOVELTY * len(seen) or 1
                total = sum(seen.values()) + unseen
                chances.append((seen.get(event, 0) + unseen * chances[-1]) / total)
            disorders.append(log(chances[1] / chances[-1]))
        return disorders

    def disorder(self, trace: Trace) -> float:
        return fmean(self.disorders(trace))

    def strangeness(self, trace: Trace) -> float:
        """From 0, where many traces use each of its words, to 1, where none uses any."""
        return fmean([1 / (1 + self.words.get(word, 0)) for word in words_of(trace)] or [0])
