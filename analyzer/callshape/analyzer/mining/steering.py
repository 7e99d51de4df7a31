"""Steering: merge states only where no path of the result breaks a rule.

Each state has the two bit sets that `monitor` describes. A merge joins them and pushes what
changed along the edges. Sets only grow, so the work amortises over all merges.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.mining.monitor import Monitor

Edges = list[tuple[str, int]]


class Steering:
    """Follows a learner's merges on a graph whose states are 0 (the start) to `size` - 1.

    Every edge must lie on an accepting path, so leave out those of negative traces. A merge that
    folds successors together is a series of calls to `merge`, between `mark` and `undo`.
    """

    def __init__(
        self,
        monitor: Monitor,
        size: int,
        edges: Iterable[tuple[int, str, int]],
        accepting: Iterable[int],
    ) -> None:
        self._monitor = monitor
        self._leader = list(range(size))
        self._members = [1] * size
        self._out: list[Edges] = [[] for _ in range(size)]
        self._into: list[Edges] = [[] for _ in range(size)]
        self._log: list[tuple[list[int], int, int] | tuple[int, int, int, int]] = []
        for source, event, target in edges:
            self._out[source].append((event, target))
            self._into[target].append((event, source))
        self.history, self.prospect = [0] * size, [0] * size
        self.history[START] = monitor.start
        for state in accepting:
            self.prospect[state] = monitor.end
        self._spread(self.history, self._out, monitor.forward, range(size))
        self._spread(self.prospect, self._into, monitor.backward, reversed(range(size)))
        self.commit()

    def find(self, state: int) -> int:
        """The state that stands for all that were merged with this one."""
        while (leader := self._leader[state]) != state:
            state = leader
        return state

    def forbids(self, p: int, q: int) -> bool:
        """A quick test: if it holds, `merge` would refuse."""
        p, q = self.find(p), self.find(q)
        history, prospect = self.history, self.prospect
        return self._monitor.forbids(history[p], prospect[p], history[q], prospect[q])

    def merge(self, p: int, q: int) -> bool:
        """Merge two states, unless that breaks a rule: then change nothing and return False."""
        p, q = self.find(p), self.find(q)
        if p == q:
            return True
        if self.forbids(p, q):
            return False
        mark, monitor = self.mark(), self._monitor
        # Each of the two first learns what the other has, so only news travels along edges.
        for sets, edges, step in (
            (self.history, self._out, monitor.forward),
            (self.prospect, self._into, monitor.backward),
        ):
            while sets[p] != sets[q]:
                joined = sets[p] | sets[q]
                changed = [state for state in (p, q) if self._grow(sets, state, joined)]
                self._spread(sets, edges, step, changed)
        if monitor.clash(self.history[p], self.prospect[p]):
            self.undo(mark)
            return False
        self._unite(*((p, q) if self._members[p] >= self._members[q] else (q, p)))
        return True

    def mark(self) -> int:
        return len(self._log)

    def undo(self, mark: int) -> None:
        """Take back every merge since `mark`."""
        while len(self._log) > mark:
            entry = self._log.pop()
            if len(entry) == 3:
                sets, state, before = entry
                sets[state] = before
            else:
                p, q, out, into = entry
                del self._out[p][out:], self._into[p][into:]
                self._leader[q] = q
                self._members[p] -= self._members[q]

    def commit(self) -> None:
        """Free the memory that `undo` would need for the merges so far."""
        self._log.clear()

    def _unite(self, p: int, q: int) -> None:
        self._log.append((p, q, len(self._out[p]), len(self._into[p])))
        self._leader[q] = p
        self._members[p] += self._members[q]
        self._out[p] += self._out[q]
        self._into[p] += self._into[q]

    def _grow(self, sets: list[int], state: int, bits: int) -> bool:
        if (grown := sets[state] | bits) == sets[state]:
            return False
        self._log.append((sets, state, sets[state]))
        sets[state] = grown
        return True

    def _spread(
        self,
        sets: list[int],
        edges: list[Edges],
        step: Callable[[int, str], int],
        changed: Iterable[int],
    ) -> None:
        """Pass bits on in rounds, so that those which arrive together travel on together."""
        while changed:
            waiting, changed = dict.fromkeys(changed), []
            for state in list(waiting):
                del waiting[state]
                for event, neighbour in edges[state]:
                    neighbour = self.find(neighbour)
                    if (
                        self._grow(sets, neighbour, step(sets[state], event))
                        and neighbour not in waiting
                    ):
                        changed.append(neighbour)


def broken_rules(automaton: Automaton, rules: Sequence[Rule]) -> list[Rule]:
    """The rules that some accepted sequence breaks."""
    monitor = Monitor(rules)
    edges = [(t.source, t.event, t.target) for t in automaton.transitions]
    sets = Steering(monitor, automaton.size, edges, automaton.accepting)
    before: dict[str, int] = defaultdict(int)
    after: dict[str, int] = defaultdict(int)
    for source, event, target in edges:
        before[event] |= sets.history[source]
        after[event] |= sets.prospect[target]
    return [
        rule
        for rule, bit in monitor.triggers
        if bit & (after[rule.pre[0]] if rule.kind == "future" else before[rule.pre[-1]])
    ]
