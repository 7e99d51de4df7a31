"""Switches: rules of the form "after any of these, that event never comes until one of those".

    after push or isEmpty:FALSE, never isEmpty:TRUE until pop or clear

They explain a transition that is rare although its event is common. Such a transition belongs
to a few of the visits to its state, and a switch says which. Each node of the prefix tree
counts once here, however many traces pass it.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain
from math import log
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.evidence.unfolding import Unfolding
from callshape.analyzer.mining.monitor import Masks, Monitor
from callshape.analyzer.mining.prefix_tree import PrefixTree

RARE = 0.25  # of the share that the event has at all states which offer it
MOST_SWITCHES = 20
MOST_ON = 6  # events that switch one on
LOOK_BACK = 100


class Switch(NamedTuple):
    event: str
    off: frozenset[str]
    on: frozenset[str]


class SwitchMonitor(Monitor):
    """A bit for each switch: in history while it is off, in prospect while it is needed."""

    def __init__(self, switches: Sequence[Switch]) -> None:
        super().__init__(())
        for event in {e for switch in switches for e in (switch.event, *switch.off, *switch.on)}:
            self.masks[event] = Masks(
                stay=~_bits(event in switch.on for switch in switches),
                opens=_bits(event in switch.off for switch in switches),
                needs=_bits(event == switch.event for switch in switches),
            )


def _bits(flags: Iterable[bool]) -> int:
    return sum(flag << index for index, flag in enumerate(flags))


def find_switches(
    events: Sequence[str],
    automaton: Automaton,
    drawn: Mapping[Events, int],
    traces: Mapping[Events, int],
) -> list[Switch]:
    """Significant switches for these events, that only the automaton breaks; best first."""
    if not events:
        return []
    tree, needed = PrefixTree(drawn), _needed(automaton)
    states = [START]
    for parent, event, _ in tree.edges():
        states.append(automaton.out[states[parent]][event][0].target)
    found = []
    for event in events:
        if switch := _switch(tree, event, needed):
            offered = [event in automaton.out[state] for state in states]
            found.append((-_missed(switch, tree, offered), event, switch))
    return _holding([switch for score, _, switch in sorted(found) if -score > needed], traces)


def _needed(automaton: Automaton) -> float:
    """The missed occurrences beyond which less than one pair of events passes by chance."""
    return log(len(automaton.events) ** 2 + 1)


def suspects(automaton: Automaton) -> list[str]:
    """The events that are much rarer at some state than at the others which offer them."""
    needed = _needed(automaton)
    visits, taken, chances = Counter(automaton.accepting), Counter[str](), Counter[str]()
    for t in automaton.transitions:
        visits[t.source] += t.count
        taken[t.event] += t.count
    for t in automaton.transitions:
        chances[t.event] += visits[t.source]
    missing: dict[str, float] = {}
    for t in automaton.transitions:
        expected = visits[t.source] * taken[t.event] / chances[t.event]
        if expected > needed and t.count < RARE * expected:
            missing[t.event] = missing.get(t.event, 0) + expected - t.count
    return sorted(missing, key=lambda event: -missing[event])[:MOST_SWITCHES]


def _switch(tree: PrefixTree, event: str, needed: float) -> Switch | None:
    """Off are the common events that never come just before it. On are a few that bring it back."""
    nodes = [parent for parent, entering, _ in tree.edges() if entering == event]
    before, common = {tree.event[node] for node in nodes}, Counter(tree.event)
    rate = len(nodes) / max(1, sum(common[other] for other in before))
    off = frozenset(e for e, times in common.items() if e not in before and times * rate > needed)
    if not off:
        return None
    is_off = _is_off(tree, off, ())
    gaps = [_since(tree, node, off) for node in nodes if is_off[node]]
    on: set[str] = set()
    while gaps and len(on) < MOST_ON:
        hits = Counter(chain.from_iterable(gaps))
        on.add(best := max(sorted(hits), key=hits.__getitem__))
        gaps = [gap for gap in gaps if best not in gap]
    return None if gaps else Switch(event, off, frozenset(on))


def _is_off(tree: PrefixTree, off: Container[str], on: Container[str]) -> list[bool]:
    is_off = [False]
    for parent, event, _ in tree.edges():
        is_off.append(event in off or (is_off[parent] and event not in on))
    return is_off


def _since(tree: PrefixTree, node: int, off: Container[str]) -> set[str]:
    """The latest events on the way to a node, back to one that switched off."""
    events = set()
    for _ in range(LOOK_BACK):
        if tree.event[node] in off:
            break
        events.add(tree.event[node])
        node = tree.parent[node]
    return events


def _missed(switch: Switch, tree: PrefixTree, offered: Iterable[bool]) -> float:
    """How often the event would have come while switched off, at its usual rate."""
    chances = Counter(zip(offered, _is_off(tree, switch.off, switch.on), strict=True))
    return chances[True, True] * tree.event.count(switch.event) / chances[True, False]


def _holding(switches: list[Switch], traces: Mapping[Events, int]) -> list[Switch]:
    if not switches:
        return []
    monitor, broken = SwitchMonitor(switches), 0
    unfolding = Unfolding(monitor.start, monitor.forward)
    unfolding.run(traces)
    for history, event, _, _ in unfolding.edges():
        broken |= history & monitor.backward(0, event)
    return [switch for index, switch in enumerate(switches) if not broken >> index & 1]
