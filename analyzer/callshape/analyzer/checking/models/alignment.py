"""Lays two versions of a model over each other, for one picture.

States are paired greedily: first the two starts, then the ends of the rarest events. Each pair
spreads to the neighbours that the same event leads to or comes from. A state is paired and
expanded once, so the time is near linear. The overlap is a good one, not always the largest.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable

from callshape.analyzer.checking.models.guards import alike
from callshape.analyzer.core.automaton import START, Automaton, Transition
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.report import AlignedTransition, Alignment, Side


def align(old: Model, new: Model) -> Alignment:
    a, b = old.automaton, new.automaton
    partner = _pair_states(_Graph(a), _Graph(b))
    only_old = [state for state in range(a.size) if state not in partner]
    shared = set(partner.values())
    place = partner | {state: b.size + index for index, state in enumerate(only_old)}
    states: list[Side] = ["both" if state in shared else "new" for state in range(b.size)]
    states += ["old" for _ in only_old]
    now = {(t.source, t.event, t.target): t.guard for t in b.transitions}
    was = (((place[t.source], t.event, place[t.target]), t.guard) for t in a.transitions)
    edges = _sides(
        [(step, now.get(step) if alike(guard, now.get(step)) else guard) for step, guard in was],
        [((t.source, t.event, t.target), t.guard) for t in b.transitions],
    )
    return Alignment(
        new.name,
        tuple(states),
        _sides([place[state] for state in a.accepting], b.accepting),
        tuple(AlignedTransition(*step, side, guard) for (step, guard), side in edges.items()),
    )


def _sides[Item: Hashable](old: Iterable[Item], new: Iterable[Item]) -> dict[Item, Side]:
    sides: dict[Item, Side] = dict.fromkeys(new, "new")
    for item in dict.fromkeys(old):
        sides[item] = "both" if item in sides else "old"
    return sides


class _Graph:
    def __init__(self, automaton: Automaton) -> None:
        self.by_event: dict[str, list[Transition]] = defaultdict(list)
        self.ahead: list[dict[str, list[int]]] = [{} for _ in range(automaton.size)]
        self.behind: list[dict[str, list[int]]] = [{} for _ in range(automaton.size)]
        for t in automaton.transitions:
            self.by_event[t.event].append(t)
            self.ahead[t.source].setdefault(t.event, []).append(t.target)
            self.behind[t.target].setdefault(t.event, []).append(t.source)
        self.looks = [
            (state in automaton.accepting, frozenset(events))
            for state, events in enumerate(self.ahead)
        ]
        self.ends = sorted(automaton.accepting)


class _Pairing:
    def __init__(self, a: _Graph, b: _Graph) -> None:
        self.a, self.b = a, b
        self.partner: dict[int, int] = {}
        self.taken: set[int] = set()

    def fits(self, p: int, q: int) -> bool:
        return self.partner[p] == q if p in self.partner else q not in self.taken

    def spread(self, *seeds: tuple[int, int]) -> None:
        """Pair the seeds, and all that follows. Successors go first, as they are the surer."""
        forward = deque(pair for pair in seeds if self._take(*pair))
        backward: deque[tuple[int, int]] = deque()
        while forward or backward:
            if forward:
                backward.append(pair := forward.popleft())
                ours, theirs = self.a.ahead[pair[0]], self.b.ahead[pair[1]]
            else:
                pair = backward.popleft()
                ours, theirs = self.a.behind[pair[0]], self.b.behind[pair[1]]
            for event, states in ours.items():
                forward += self.among(states, theirs.get(event, []))

    def among(self, ours: list[int], theirs: list[int]) -> list[tuple[int, int]]:
        """Pair the free states of two lists: those that look alike, then the rest in order."""
        alike: dict[Hashable, deque[int]] = defaultdict(deque)
        for q in theirs:
            if q not in self.taken:
                alike[self.b.looks[q]].append(q)
        pairs = []
        for p in ours:
            candidates = alike[self.a.looks[p]]
            if p not in self.partner and candidates and self._take(p, q := candidates.popleft()):
                pairs.append((p, q))
        rest = (
            [p for p in ours if p not in self.partner],
            [q for q in theirs if q not in self.taken],
        )
        return pairs + [pair for pair in zip(*rest, strict=False) if self._take(*pair)]

    def _take(self, p: int, q: int) -> bool:
        if p in self.partner or q in self.taken:
            return False
        self.partner[p] = q
        self.taken.add(q)
        return True


def _pair_states(a: _Graph, b: _Graph) -> dict[int, int]:
    """For each old state that has one, its new state."""
    pairing = _Pairing(a, b)
    pairing.spread((START, START))
    shared = a.by_event.keys() & b.by_event.keys()
    for event in sorted(shared, key=lambda e: (len(a.by_event[e]) + len(b.by_event[e]), e)):
        # From the back, as the spread from the start has dealt with the front.
        for s, t in zip(reversed(a.by_event[event]), reversed(b.by_event[event]), strict=False):
            if pairing.fits(s.source, t.source) and pairing.fits(s.target, t.target):
                pairing.spread((s.source, t.source), (s.target, t.target))
    pairing.among(a.ends, b.ends)
    return pairing.partner
