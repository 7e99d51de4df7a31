"""The prefix tree that every learner starts from.

Nodes are numbers, in depth-first order with siblings sorted by event, so the tree does not
depend on the order of the traces. Node 0 is the root, and a parent comes before its children:
one pass forwards or backwards over flat lists visits the tree from the top or from the bottom.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, compress, count, islice, pairwise
from operator import ne

from callshape.analyzer.core.traces import Events

ROOT = 0


class PrefixTree:
    def __init__(self, counts: Mapping[Events, int], negatives: Collection[Events] = ()) -> None:
        self.event = [""]  # the one that leads into each node
        self.ends: dict[int, int] = {}  # how many traces end at a node
        self.rejects: set[int] = set()  # where negative traces end
        self.later: dict[int, int] = {}  # the children that are not the next node, with parents
        # The branches on the way to the last node: the depth at which each leaves, and what to
        # add to a depth within it to get the node.
        way, previous = [(-1, ROOT)], Events()
        for trace in sorted({*counts, *negatives} if negatives else counts):
            shared = next(compress(count(), map(ne, trace, previous)), len(previous))
            if shared < len(previous):
                while way[-1][0] >= shared:
                    way.pop()
                self.later[len(self.event)] = shared + way[-1][1]
                way.append((shared, len(self.event) - shared - 1))
            self.event += trace[shared:]
            if weight := counts.get(trace):
                self.ends[len(self.event) - 1] = weight
            if negatives and trace in negatives:
                self.rejects.add(len(self.event) - 1)
            previous = trace

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def parent(self) -> array[int]:
        parent = array("i", chain([ROOT], range(len(self) - 1)))
        for child, fork in self.later.items():
            parent[child] = fork
        return parent

    @cached_property
    def visits(self) -> list[int]:
        """How many traces reach each node: none, for a node that only negative ones reach."""
        visits = [sum(self.ends.values())]
        for _, last, weight in self.stretches():
            visits += [weight] * (last + 1 - len(visits))
        return visits

    def stretches(self, cuts: Iterable[int] = ()) -> list[tuple[int, int, int]]:
        """All nodes but the root, in pieces that end where a trace ends, at a fork, or at a cut.

        Each is its parent, its last node, and how many traces pass through it.
        """
        stops, through, found = self._stops(cuts), defaultdict(int, self.ends), []
        for last, before in pairwise(reversed(stops)):
            parent = self.later.get(before + 1, before)
            through[parent] += (weight := through[last])
            found.append((parent, last, weight))
        return found[::-1]

    def runs(self, shortest: int) -> list[range]:
        """The long paths that every trace which enters them follows to their last node."""
        stops = pairwise(self._stops())
        return [range(before + 1, last + 1) for before, last in stops if last - before >= shortest]

    def _stops(self, cuts: Iterable[int] = ()) -> list[int]:
        return sorted({ROOT, *self.ends, *self.rejects, *self.later.values(), *cuts})

    def edges(self) -> Iterator[tuple[int, str, int]]:
        """`(parent, event, child)` for each node but the root, in the order of the children."""
        return islice(zip(self.parent, self.event, count()), 1, None)
