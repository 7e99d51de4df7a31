"""Siblings that overlap in time have no order of their own.

They are given one by name, so that the same behaviour makes the same trace, while a span that
ended before another began stays before it. The pairs of names that overlapped are noted, so
that no check holds their order against a trace.
"""

import heapq
from collections.abc import Collection, Iterator
from zlib import crc32

from callshape.analyzer.core.calls import Run
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.spans.tree import NONE, Tree

_MOST_PAIRS = 100_000  # in one run
_STEPS_PER_SPAN = 1000  # on average, at most, to note pairs


def run_of(source: Input, name: str, tree: Tree, complete: bool) -> Run:
    if not tree.crowded:
        return Run(name, tree.calls(), complete)
    order = _Order(tree)
    order.arrange()
    if order.pairs.steps_left < 0:
        source.notice(
            f"too many differently named spans overlap in {name} to note every pair; "
            "do the names hold ids?"
        )
    return Run(name, tree.calls(), complete, frozenset(order.pairs))


class _Order:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.pairs = _Pairs(_MOST_PAIRS + _STEPS_PER_SPAN * len(tree.parents))
        # Of each span that was summed up, until its parent is:
        self.names: dict[int, set[str]] = {}  # if it has children: all names in its tree
        self.shapes: dict[int, int] = {}  # a checksum of its tree, to order namesakes

    def arrange(self) -> None:
        """Order the children of the crowded spans, from the bottom up."""
        tree, inner, top_down = self.tree, set(self.tree.parents), [NONE]
        for span in top_down:
            top_down += filter(inner.__contains__, tree.children(span))
        for parent in filter(tree.crowded.__contains__, reversed(top_down)):
            groups = _groups(tree, tree.children(parent))
            tree.reorder(parent, [span for group in groups for span in self._ordered(group)])

    def _ordered(self, group: list[int]) -> Iterator[int]:
        if len(group) == 1:
            return iter(group)
        group.sort(key=lambda span: (self.tree.begins[span], self.tree.functions[span].name))
        self._sum_up(group)
        self._note(group)
        return self._by_name(group)

    def _sum_up(self, group: list[int]) -> None:
        """Find the names and shape of each tree, from those that a group below it left."""
        tree, spans = self.tree, group.copy()
        for span in spans:
            spans += (child for child in tree.children(span) if child not in self.shapes)
        for span in reversed(spans):
            name, children = tree.functions[span].name, tree.children(span)
            if children:
                below = sorted((self.names.pop(c) for c in children if c in self.names), key=len)
                names = self.names[span] = below.pop() if below else set()
                names.update([name], (tree.functions[child].name for child in children), *below)
            shapes = [self.shapes.pop(child) for child in children]
            self.shapes[span] = crc32(f"{name}{tree.outcomes[span]}{shapes}".encode())

    def _by_name(self, group: list[int]) -> Iterator[int]:
        """Again and again the first by name, of the spans that wait for no other."""
        begins, ends, functions = self.tree.begins, self.tree.ends, self.tree.functions
        waiting, unended = group[::-1], sorted(group, key=ends.__getitem__, reverse=True)
        ready: list[tuple[str, int, int, int]] = []
        done = set()
        while unended:
            while waiting and begins[waiting[-1]] < ends[unended[-1]]:
                span = waiting.pop()
                heapq.heappush(ready, (functions[span].name, self.shapes[span], begins[span], span))
            done.add(span := heapq.heappop(ready)[-1])
            yield span
            while unended and unended[-1] in done:
                done.remove(unended.pop())

    def _note(self, group: list[int]) -> None:
        """Sweep through time with the names that are running, not the spans, which may be many."""
        running: list[tuple[int, int, set[str]]] = []
        active: dict[str, int] = {}
        for span in group:
            if self.pairs.steps_left < 0:
                return
            while running and running[0][0] <= self.tree.begins[span]:
                for name in heapq.heappop(running)[2]:
                    if count := active.pop(name) - 1:
                        active[name] = count
            names = self.names.get(span) or {self.tree.functions[span].name}
            self.pairs.add(names, active)
            for name in names:
                active[name] = active.get(name, 0) + 1
            heapq.heappush(running, (self.tree.ends[span], span, names))


class _Pairs:
    """The pairs of names that overlapped, as far as the steps last."""

    def __init__(self, steps: int) -> None:
        self.steps_left = steps
        self.partners: dict[str, set[str]] = {}
        self.noted = 0

    def add(self, names: set[str], active: Collection[str]) -> None:
        for name in sorted(names):
            partners = self.partners.setdefault(name, set())
            self.noted -= len(partners)
            partners.update(active)
            self.noted += len(partners)
            self.steps_left = self.steps_left - 1 - len(active) if self.noted < _MOST_PAIRS else -1
            if self.steps_left < 0:
                return

    def __iter__(self) -> Iterator[tuple[str, str]]:
        for name, partners in self.partners.items():
            yield from ((min(name, other), max(name, other)) for other in partners - {name})


def _groups(tree: Tree, siblings: list[int]) -> Iterator[list[int]]:
    """The siblings, which come in order of beginning, cut wherever none is running."""
    group, end = list[int](), tree.ends[siblings[0]]
    for span in siblings:
        if tree.begins[span] >= end:
            yield group
            group = []
        group.append(span)
        end = max(end, tree.ends[span])
    yield group
