"""The fewest edits that make a trace fit an automaton: a shortest path over (index, state).

Only a window around the point of departure is searched, so a long trace costs no more than a
short one. Of equally few edits, those nearest to that point win.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.traces import Events

WINDOW = 200  # events on each side of the departure
BUDGET = 20_000  # edits that are tried

Place = tuple[int, int]  # how many events are behind, and the state


class Edit(NamedTuple):
    action: Literal["swap", "insert", "remove", "replace"]  # the likeliest fault first
    at: int
    event: str = ""  # the one to insert, or to put in place


Link = tuple[Place, Edit | None] | None  # how a place was reached


def smallest_edit(
    automaton: Automaton, events: Events, departure: int, budget: int = BUDGET
) -> list[Edit] | None:
    """None if the trace is too far from the automaton to find out within the budget."""
    first, last = max(0, departure - WINDOW), min(len(events), departure + WINDOW)
    came: dict[Place, Link] = {}
    starts = sorted(automaton.after(events[:first]).states)
    seeds: Iterable[tuple[Place, Link]] = [((first, state), None) for state in starts]
    while True:  # each round allows one edit more
        reached = []
        for seed in seeds:
            if (budget := budget - 1) < 0:
                return None
            for place in _follow(automaton, events, last, seed, came):
                if place[0] == last and (last < len(events) or place[1] in automaton.accepting):
                    return _edits(came, place)
                reached.append(place)
        if not reached:
            return None
        seeds = (
            (target, (place, edit))
            for place in sorted(reached, key=lambda place: -place[0])
            for edit, target in _moves(automaton, events, last, *place)
        )


def _follow(
    automaton: Automaton,
    events: Events,
    last: int,
    seed: tuple[Place, Link],
    came: dict[Place, Link],
) -> Iterator[Place]:
    """The new places that the trace leads to from a seed, with no further edit."""
    todo = [seed]
    while todo:
        place, link = todo.pop()
        if place not in came:
            came[place] = link
            yield place
            index, state = place
            for t in automaton.out[state].get(events[index], ()) if index < last else ():
                todo.append(((index + 1, t.target), (place, None)))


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


def _edits(came: dict[Place, Link], place: Place) -> list[Edit]:
    edits = []
    while link := came[place]:
        place, edit = link
        if edit:
            edits.append(edit)
    return edits[::-1]
