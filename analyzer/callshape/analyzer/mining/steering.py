"""Steering: merge states only where no path of the result breaks a rule.

Each state has the two bit sets that `monitor` describes. A merge joins them and pushes what
changed along the edges. Sets only grow, so the work amortises over all merges. The same sets
say which rules a finished automaton breaks.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.monitor import Monitor

Edges = list[tuple[str, int]]
# For `undo`: a set before it grew, or two states and the first one's numbers of edges.
Change = tuple[list[int], int, int] | tuple[int, int, int, int]


class Steering:
    """Follows a learner's merges on a graph whose states are 0 (the start) to `size` - 1.

    Every edge must lie on an accepting path, so leave out those of negative traces. A merge that
    folds successors together is a series of calls to `merge`, ended by `commit` or `undo`.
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
        self._log = deque[Change](maxlen=0)  # there is nothing to undo until the sets are complete
        for source, event, target in edges:
            self._out[source].append((event, target))
            self._into[target].append((event, source))
        self.history, self.prospect = [0] * size, [0] * size
        self.history[START] = monitor.start
        for state in accepting:
            self.prospect[state] = monitor.end
        for sets in self.history, self.prospect:
            self._spread(sets, range(size))
        self._log = deque()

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
        mark = len(self._log)
        # Each of the two first learns what the other has, so only news travels along edges.
        for sets in self.history, self.prospect:
            while sets[p] != sets[q]:
                joined = sets[p] | sets[q]
                self._spread(sets, [state for state in (p, q) if self._grow(sets, state, joined)])
        if self._monitor.clash(self.history[p], self.prospect[p]):
            self._undo_to(mark)
            return False
        self._unite(*((p, q) if self._members[p] >= self._members[q] else (q, p)))
        return True

    def undo(self) -> None:
        """Take back every merge since the last `commit`."""
        self._undo_to(0)

    def commit(self) -> None:
        self._log.clear()

    def _undo_to(self, mark: int) -> None:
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

    def _spread(self, sets: list[int], changed: Iterable[int]) -> None:
        """Pass bits on in sweeps over the states' numbers, so that many of them travel together."""
        step: Callable[[int, str], int]
        if sets is self.history:
            edges, step, direction = self._out, self._monitor.forward, 1
        else:
            edges, step, direction = self._into, self._monitor.backward, -1
        waiting = set(changed)
        while sweep := sorted([direction * state for state in waiting]):
            while sweep:
                waiting.remove(state := abs(place := heappop(sweep)))
                for event, neighbour in edges[state]:
                    there = self.find(neighbour)
                    if self._grow(sets, there, step(sets[state], event)) and there not in waiting:
                        waiting.add(there)
                        if direction * there > place:
                            heappush(sweep, direction * there)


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


def witness(automaton: Automaton, rule: Rule) -> Events:
    """A shortest accepted sequence that breaks the rule. For a past rule it searches backwards."""
    monitor, future = Monitor([rule]), rule.kind == "future"
    step, broken = (monitor.forward, monitor.end) if future else (monitor.backward, monitor.start)
    starts, goals = ([START], automaton.accepting) if future else (automaton.accepting, [START])
    edges = defaultdict(list)
    for t in automaton.transitions:
        edges[t.source if future else t.target].append((t.event, t.target if future else t.source))
    came: dict[tuple[int, int], tuple[str, tuple[int, int]] | None] = {(s, 0): None for s in starts}
    queue = deque(came)
    while not ((here := queue.popleft())[0] in goals and here[1] & broken):
        for event, state in edges[here[0]]:
            if (there := (state, step(here[1], event))) not in came:
                came[there] = event, here
                queue.append(there)
    path = []
    while link := came[here]:
        path.append(link[0])
        here = link[1]
    return tuple(reversed(path) if future else path)
