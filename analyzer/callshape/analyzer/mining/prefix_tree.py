"""The prefix tree that every learner starts from.

Nodes are numbers, in depth-first order with siblings sorted by event, so the tree does not
depend on the order of the traces. Node 0 is the root, and a parent comes before its children:
one pass forwards or backwards over flat lists visits the tree from the top or from the bottom.
"""

from array import array
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import compress, count, islice, pairwise
from operator import ne

from callshape.analyzer.core.traces import Events

ROOT = 0


class PrefixTree:
    def __init__(self, counts: Mapping[Events, int], negatives: Collection[Events] = ()) -> None:
        self.parent = array("i", [ROOT])
        self.event = [""]  # the one that leads into each node
        self.ends: dict[int, int] = {}  # how many traces end at a node
        self.rejects: set[int] = set()  # where negative traces end
        self.later: list[int] = []  # the children that are not their parent's first
        path, previous = array("i", [ROOT]), Events()
        for trace in sorted({*counts, *negatives} if negatives else counts):
            shared = next(compress(count(), map(ne, trace, previous)), len(previous))
            first = len(self.event)
            if shared < len(previous):
                self.later.append(first)
            path[shared + 1 :] = array("i", range(first, first + len(trace) - shared))
            self.parent += path[shared:-1]
            self.event += trace[shared:]
            if weight := counts.get(trace):
                self.ends[path[-1]] = weight
            if negatives and trace in negatives:
                self.rejects.add(path[-1])
            previous = trace

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def visits(self) -> list[int]:
        """How many traces reach each node: none, for a node that only negative ones reach."""
        visits = [0] * len(self)
        for node, weight in self.ends.items():
            visits[node] = weight
        for node, parent in zip(range(len(self) - 1, ROOT, -1), self.parent[::-1], strict=False):
            visits[parent] += visits[node]
        return visits

    def runs(self, shortest: int) -> list[range]:
        """The long paths that every trace which enters them follows to their last node."""
        forks = map(self.parent.__getitem__, self.later)
        stops = pairwise(sorted({ROOT, *self.ends, *self.rejects, *forks}))
        return [range(before + 1, last + 1) for before, last in stops if last - before >= shortest]

    def edges(self) -> Iterator[tuple[int, str, int]]:
        """`(parent, event, child)` for each node but the root, in the order of the children."""
        return islice(zip(self.parent, self.event, count()), 1, None)
