"""The spans of one run as a tree. A span is a number, and each of its fields is a column."""

from array import array
from collections.abc import Iterator, Mapping, Sequence

from callshape.analyzer.core.calls import Call, Function, Outcome
from callshape.analyzer.core.traces import Values

NONE = -1  # no span; as a parent, it has the roots as its children


class Tree:
    """Every span ends later than it begins. One that begins as another ends comes after it."""

    def __init__(
        self,
        functions: Sequence[Function],
        outcomes: Sequence[Outcome],
        values: Mapping[int, Values],
        parents: Sequence[int],
        begins: Sequence[int],
        ends: Sequence[int],
        by_beginning: Sequence[int],
    ) -> None:
        self.functions, self.outcomes, self.values = functions, outcomes, values
        self.parents, self.begins, self.ends = parents, begins, ends
        self.crowded: set[int] = set()  # the spans of which some children overlap
        first = self._first_child = array("i", [NONE]) * (len(parents) + 1)  # the last is NONE's
        following = self._next_sibling = first[1:]
        for span in reversed(by_beginning):
            parent = parents[span]
            following[span] = sibling = first[parent]
            first[parent] = span
            if sibling != NONE and begins[sibling] < ends[span]:
                self.crowded.add(parent)

    def children(self, parent: int) -> list[int]:
        found, span = [], self._first_child[parent]
        while span != NONE:
            found.append(span)
            span = self._next_sibling[span]
        return found

    def reorder(self, parent: int, children: list[int]) -> None:
        self._first_child[parent] = children[0]
        for span, sibling in zip(children, [*children[1:], NONE], strict=True):
            self._next_sibling[span] = sibling

    def has_loop(self) -> bool:
        """Whether some spans lie below no root. Only those with children need be followed."""
        parents, rooted = self.parents, {NONE}
        for span in set(parents):
            path = set()
            while span not in rooted:
                if span in path:
                    return True
                path.add(span)
                span = parents[span]
            rooted |= path
        return False

    def calls(self) -> Iterator[Call]:
        functions, outcomes, values = self.functions, self.outcomes, self.values
        first, following, parents = self._first_child, self._next_sibling, self.parents
        span, parent, caller = first[NONE], NONE, None
        while True:
            if span != NONE:
                yield (caller := Call(functions[span], caller, values=values.get(span)))
                span, parent = first[span], span
            elif caller is None:
                return
            else:
                caller.outcome = outcomes[parent]
                yield caller
                span, parent, caller = following[parent], parents[parent], caller.caller
