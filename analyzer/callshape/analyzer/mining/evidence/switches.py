"""Switches: rules of the form "after any of these, that event never comes until one of those".

    after push or isEmpty:FALSE, never isEmpty:TRUE until pop or clear

They explain a transition that is rare although its event is common. Such a transition belongs
to a few of the visits to its state, and a switch says which. Each node of the prefix tree
counts once here, however many traces pass it.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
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
    sources: dict[str, list[int]] = defaultdict(list)
    for parent, event, _ in tree.edges():
        sources[event].append(parent)
    common = Counter(tree.event)
    offs = {event: _off(tree, sources[event], common, needed) for event in events}
    stuck = [Switch(event, off, frozenset()) for event, off in offs.items() if off]
    found = list(_with_ways_on(stuck, tree, sources))
    missed = _missed(found, tree, automaton, common)
    ranked = sorted((-score, switch) for score, switch in zip(missed, found, strict=True))
    return _holding([switch for score, switch in ranked if -score > needed], traces)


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


def _off(tree: PrefixTree, nodes: list[int], common: Counter[str], needed: float) -> frozenset[str]:
    """The common events that never lead into the nodes which offer an event."""
    before = {tree.event[node] for node in nodes}
    rate = len(nodes) / max(1, sum(common[other] for other in before))
    return frozenset(e for e, times in common.items() if e not in before and times * rate > needed)


def _with_ways_on(
    switches: list[Switch], tree: PrefixTree, sources: Mapping[str, list[int]]
) -> Iterator[Switch]:
    """The switches for which a few events explain each time that theirs came back."""
    histories = _histories(switches, tree)
    for index, (event, off, _) in enumerate(switches):
        gaps = [_since(tree, node, off) for node in sources[event] if histories[node] >> index & 1]
        on: set[str] = set()
        while gaps and len(on) < MOST_ON:
            hits = Counter(chain.from_iterable(gaps))
            on.add(best := max(sorted(hits), key=hits.__getitem__))
            gaps = [gap for gap in gaps if best not in gap]
        if not gaps:
            yield Switch(event, off, frozenset(on))


def _histories(switches: list[Switch], tree: PrefixTree) -> list[int]:
    """For each node, a bit for each switch that is off there."""
    histories, forward = [0] * len(tree), SwitchMonitor(switches).forward
    for parent, event, child in tree.edges() if switches else ():
        histories[child] = forward(histories[parent], event)
    return histories


def _since(tree: PrefixTree, node: int, off: Container[str]) -> set[str]:
    """The latest events on the way to a node, back to one that switched off."""
    events = set()
    for _ in range(LOOK_BACK):
        if tree.event[node] in off:
            break
        events.add(tree.event[node])
        node = tree.parent[node]
    return events


def _missed(
    switches: list[Switch], tree: PrefixTree, automaton: Automaton, common: Counter[str]
) -> Iterator[float]:
    """How often each one's event would have come while switched off, at its usual rate."""
    states = [START]
    for parent, event, _ in tree.edges():
        states.append(automaton.out[states[parent]][event][0].target)
    nodes = Counter(zip(states, _histories(switches, tree), strict=True))
    for index, switch in enumerate(switches):
        on_and_off = [0, 0]
        for (state, history), times in nodes.items():
            if switch.event in automaton.out[state]:
                on_and_off[history >> index & 1] += times
        yield on_and_off[1] * common[switch.event] / on_and_off[0]


def _holding(switches: list[Switch], traces: Mapping[Events, int]) -> list[Switch]:
    if not switches:
        return []
    monitor, broken = SwitchMonitor(switches), 0
    unfolding = Unfolding(monitor.start, monitor.forward)
    unfolding.run(traces)
    for history, event, _, _ in unfolding.edges():
        broken |= history & monitor.backward(0, event)
    return [switch for index, switch in enumerate(switches) if not broken >> index & 1]
