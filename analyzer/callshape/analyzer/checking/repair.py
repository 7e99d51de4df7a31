"""The fewest edits that make a trace fit an automaton: a shortest path over (index, state).

Only a window around the point of departure is searched, so a long trace costs no more than a
short one. Of equally few edits, those nearest to that point win.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.traces import Events

WINDOW = 200  # events on each side of the departure
BUDGET = 100_000  # edits that are tried

Place = tuple[int, int]  # how many events are behind, and the state


class Edit(NamedTuple):
    action: Literal["swap", "insert", "remove", "replace"]  # the likeliest fault first
    at: int
    event: str = ""  # the one to insert, or to put in place


def smallest_edit(automaton: Automaton, events: Events, departure: int) -> list[Edit] | None:
    """None if the trace is too far from the automaton to find out."""
    first, last = max(0, departure - WINDOW), min(len(events), departure + WINDOW)
    came: dict[Place, tuple[Place, Edit | None] | None] = {}
    seeds: list[tuple[Place, tuple[Place, Edit | None] | None]]
    seeds = [((first, state), None) for state in sorted(automaton.after(events[:first]).states)]
    budget = BUDGET
    while seeds and budget > 0:
        reached, todo = [], seeds[::-1]
        while todo:
            place, link = todo.pop()
            if place in came:
                continue
            came[place] = link
            reached.append(place)
            index, state = place
            if index == last and (last < len(events) or state in automaton.accepting):
                return _edits(came, place)
            if index < last:
                for t in automaton.out[state].get(events[index], ()):
                    todo.append(((index + 1, t.target), (place, None)))
        seeds = []
        for place in sorted(reached, key=lambda place: -place[0]):
            if len(seeds) < budget:
                seeds += [(to, (place, e)) for e, to in _moves(automaton, events, last, *place)]
        budget -= len(seeds)
    return None


def _moves(
    automaton: Automaton, events: Events, last: int, index: int, state: int
) -> Iterator[tuple[Edit, Place]]:
    steps = [t for transitions in automaton.out[state].values() for t in transitions]
    steps.sort(key=lambda t: -t.count)
    if index + 1 < last:
        for target in automaton.step(automaton.step([state], events[index + 1]), events[index]):
            yield Edit("swap", index), (index + 2, target)
    for t in steps:
        yield Edit("insert", index, t.event), (index, t.target)
    if index < last:
        yield Edit("remove", index), (index + 1, state)
        for t in steps:
            yield Edit("replace", index, t.event), (index + 1, t.target)


def _edits(came: dict[Place, tuple[Place, Edit | None] | None], place: Place) -> list[Edit]:
    edits = []
    while link := came[place]:
        place, edit = link
        if edit:
            edits.append(edit)
    return edits[::-1]
