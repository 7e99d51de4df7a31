"""Siblings that overlap in time have no order of their own.

They are given one by name, so that the same behaviour makes the same trace, while a span that
ended before another began stays before it. The pairs of names that overlapped are noted, so
that no check holds their order against a trace.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from zlib import crc32

from callshape.analyzer.core.traces import Pairs
from callshape.analyzer.readers.spans import Span

MOST_PAIRS = 100_000  # in one run
_STEPS_PER_SPAN = 1000  # on average, at most, to note pairs


def arrange(roots: list[Span]) -> tuple[Pairs, bool]:
    """Order all siblings in place. Return the pairs, and whether those are all of them."""
    spans = top_down(roots)
    overlaps = _Overlaps(MOST_PAIRS + _STEPS_PER_SPAN * len(spans))
    for span in reversed(spans):
        overlaps.finish(span)
    overlaps.order(roots)
    return frozenset(overlaps.pairs()), overlaps.steps_left >= 0


def top_down(roots: list[Span]) -> list[Span]:
    spans = list(roots)
    for span in spans:
        spans += span.children
    return spans


class _Overlaps:
    def __init__(self, steps: int) -> None:
        self.steps_left = steps
        self.partners: dict[str, set[str]] = {}
        self.noted = 0
        # Of each span whose parent is still to be finished:
        self.names: dict[Span, set[str]] = {}  # if it has children: their names and its own
        self.shapes: dict[Span, int] = {}  # a checksum of its tree, to order namesakes

    def finish(self, span: Span) -> None:
        self.order(span.children)
        if span.children:
            below = sorted((self.names.pop(c) for c in span.children if c.children), key=len)
            names = self.names[span] = below.pop() if below else set()
            names.update((each.function.name for each in (span, *span.children)), *below)
        shapes = [self.shapes.pop(child) for child in span.children]
        self.shapes[span] = crc32(f"{span.function.name}{span.outcome}{shapes}".encode())

    def _names(self, span: Span) -> set[str]:
        return self.names.get(span) or {span.function.name}

    def order(self, siblings: list[Span]) -> None:
        if len(siblings) < 2:
            return
        unordered = siblings.copy()
        siblings.clear()
        for group in _groups(unordered):
            if len(group) > 1:
                self._note(group)
            siblings += self._by_name(group) if len(group) > 1 else group

    def _by_name(self, group: list[Span]) -> Iterator[Span]:
        """Again and again the first by name, of the spans that wait for no other."""
        ends = sorted(((_end(span), place) for place, span in enumerate(group)), reverse=True)
        ready: list[tuple[str, int, int]] = []
        begun, done = 0, set()
        while ends:
            while begun < len(group) and _begin(group[begun]) < ends[-1][0]:
                span = group[begun]
                heapq.heappush(ready, (span.function.name, self.shapes[span], begun))
                begun += 1
            done.add(place := heapq.heappop(ready)[-1])
            yield group[place]
            while ends and ends[-1][1] in done:
                ends.pop()

    def _note(self, group: list[Span]) -> None:
        """Sweep through time with the names that are running, not the spans, which may be many."""
        running: list[tuple[int, int]] = []
        active: Counter[str] = Counter()
        for place, span in enumerate(group):
            if self.steps_left < 0:
                return
            while running and running[0][0] < _begin(span):
                for name in self._names(group[heapq.heappop(running)[1]]):
                    active[name] -= 1
                    if not active[name]:
                        del active[name]
            self._pair(self._names(span), active)
            active.update(self._names(span))
            heapq.heappush(running, (_end(span), place))

    def _pair(self, names: set[str], active: Counter[str]) -> None:
        for name in sorted(names):
            partners = self.partners.setdefault(name, set())
            self.noted -= len(partners)
            partners.update(active)
            self.noted += len(partners)
            self.steps_left = self.steps_left - 1 - len(active) if self.noted < MOST_PAIRS else -1
            if self.steps_left < 0:
                return

    def pairs(self) -> Iterator[tuple[str, str]]:
        for name, partners in self.partners.items():
            yield from ((min(name, other), max(name, other)) for other in partners - {name})


def _groups(siblings: list[Span]) -> Iterator[list[Span]]:
    """The siblings in order of beginning, cut wherever none is running."""
    first, *rest = sorted(siblings, key=lambda span: (_begin(span), span.function.name))
    group, end = [first], _end(first)
    for span in rest:
        if _begin(span) > end:
            yield group
            group = []
        group.append(span)
        end = max(end, _end(span))
    yield group


# One tick of the clock has four moments: spans end, instants begin, instants end, spans begin.
def _begin(span: Span) -> int:
    return 4 * span.start + (3 if span.end > span.start else 1)


def _end(span: Span) -> int:
    return 4 * span.end if span.end > span.start else 4 * span.start + 2
