"""Slices of time that name no parents: each lies inside the one that was open when it began."""

import heapq
from array import array
from collections.abc import Iterable

from msgspec import Struct

from callshape.analyzer.core.calls import Outcome
from callshape.analyzer.readers import arrays
from callshape.analyzer.readers.spans import NEVER
from callshape.analyzer.readers.spans.tree import NONE


class Slice(Struct, gc=False):
    place: int  # of its first event
    start: int
    end: int
    rounding: int  # by how much the end may be too late
    # For a pair of begin and end, the end's rank among all such marks, which settles ties in time.
    closed: int | None = None


def outer_first(piece: Slice) -> tuple[int, int]:
    return piece.start, -piece.end


class Nesting:
    """Columns for a `Tree`, whose spans are numbered in order of beginning.

    A coarse clock gives many spans one time. So a span's number serves as its beginning, and its
    end is the number of the first span that begins after it.
    """

    def __init__(self, slices: Iterable[Slice], most: int) -> None:
        self.places, self.parents = arrays.places(), array("i")
        self.ends = array("i", [most]) * most
        self.outcomes: list[Outcome] = []
        around: list[tuple[int, Slice]] = []
        running: list[tuple[int, int]] = []
        for span, piece in enumerate(slices):
            while around and not _holds(around[-1][1], piece):
                around.pop()
            while running and running[0][0] <= piece.start:
                self.ends[heapq.heappop(running)[1]] = span
            self.places.append(piece.place)
            self.parents.append(around[-1][0] if around else NONE)
            self.outcomes.append("unfinished" if piece.end == NEVER else "returned")
            around.append((span, piece))
            heapq.heappush(running, (piece.end - piece.rounding, span))


def _holds(outer: Slice, inner: Slice) -> bool:
    if outer.closed is not None and inner.closed is not None:
        return inner.closed <= outer.closed
    return inner.start < outer.end and inner.end <= outer.end + inner.rounding
