"""Best-first search for the proof of one lemma.

Goals form an and-or graph: a goal is proved by any one step whose goals are all proved. A goal
that is reached twice is searched once, and a step's goals are taken up one after the other. The
cost of trying a step is minus the logarithm of its probability, plus a part of the cost of the
steps that lead to its goal.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

from callshape.analyzer.core.automaton import START, States, reachable
from callshape.analyzer.proofs.goals import Goal
from callshape.analyzer.proofs.guide import Candidate, Guide, Library
from callshape.analyzer.proofs.probes import Goals, Prober, Route
from callshape.analyzer.proofs.trees import Tree

_BATCH = 8  # steps that go to Coq together
_DEEPEST = 30
_MOST_GOALS = 16  # from one step
_MOST_NODES = 10_000  # bounds the memory of a long search
_DISCOUNT = 0.7  # a step that has worked is likelier to be right than it seemed before
_REWARD = 1.0  # and likelier still once its first goal is proved
_FIRST_COST = 1.5  # stands for the cost of a goal's best step until its steps are ranked


@dataclass(eq=False)
class _Node:
    goal: Goal
    route: Route
    cost: float
    states: States  # of the model, before this goal's first step; once proved, after its last
    waiting: list[_Attempt] = field(default_factory=list)
    results: set[tuple[tuple[str, ...], ...]] = field(default_factory=set)
    candidates: Iterator[Candidate] | None = None  # ranked only when the goal's turn comes
    proof: Tree | None = None
    queued: bool = False


@dataclass(eq=False)
class _Attempt:
    """A step that worked, with the proofs of its goals so far."""

    parent: _Node
    tactic: str
    goals: Goals
    cost: float
    states: States
    proofs: list[Tree] = field(default_factory=list)


class Search:
    def __init__(self, prober: Prober, guide: Guide, library: Library, goal: Goal) -> None:
        self._prober, self._guide, self._library = prober, guide, library
        self._nodes: dict[Goal, _Node] = {}
        self._queue: list[tuple[float, int, _Node]] = []
        self._order = count()
        self._root = self._node(goal, (), 0.0, frozenset([START]))

    def run(self) -> Tree | None:
        while self._queue and not self._root.proof and self._prober.seconds_left > 0:
            node = heapq.heappop(self._queue)[2]
            node.queued = False
            if not node.proof and self._root in _ancestors(node):
                self._expand(node)
        return self._root.proof

    def _node(self, goal: Goal, route: Route, cost: float, states: States) -> _Node:
        if goal not in self._nodes:
            self._nodes[goal] = _Node(goal, route, cost, states)
        self._enqueue(self._nodes[goal], cost + _FIRST_COST)
        return self._nodes[goal]

    def _enqueue(self, node: _Node, cost: float) -> None:
        if not node.queued:
            node.queued = True
            heapq.heappush(self._queue, (cost, next(self._order), node))

    def _expand(self, node: _Node) -> None:
        if node.candidates is None:
            node.candidates = self._guide.candidates(node.goal, node.states, self._library)
        usable = (c for c in node.candidates if c.tactic not in self._prober.hopeless)
        if not (batch := list(islice(usable, _BATCH))):
            return
        self._enqueue(node, node.cost + batch[-1].cost)
        outcomes = self._prober.outcomes(node.route, [step.tactic for step in batch])
        worked = [(step, outcomes[step.tactic]) for step in batch if step.tactic in outcomes]
        for step, goals in sorted(worked, key=lambda pair: bool(pair[1])):
            has_room = not goals or len(self._nodes) < _MOST_NODES
            if has_room and not node.proof and _is_worth_pursuing(node, goals):
                states = self._guide.forecast.after(node.states, step.event)
                cost = node.cost + _DISCOUNT * step.cost
                self._pursue(_Attempt(node, step.tactic, goals, cost, states))

    def _pursue(self, first: _Attempt) -> None:
        """Take up an attempt's next goal. If it has none, so do those that wait for it."""
        todo = [(first, first.states)]
        while todo:
            attempt, states = todo.pop()
            parent, index = attempt.parent, len(attempt.proofs)
            if parent.proof:
                continue
            if index == len(attempt.goals):
                parent.proof, parent.states = Tree(attempt.tactic, tuple(attempt.proofs)), states
                for waiting in parent.waiting:
                    waiting.proofs.append(parent.proof)
                    todo.append((waiting, states))
                continue
            route = *parent.route, (attempt.tactic, index, len(attempt.goals))
            cost = attempt.cost - (_REWARD if index else 0)
            node = self._node(attempt.goals[index], route, cost, states | attempt.states)
            if node.proof:
                attempt.proofs.append(node.proof)
                todo.append((attempt, node.states))
            else:
                node.waiting.append(attempt)


def _ancestors(node: _Node) -> set[_Node]:
    """The node, and the unproved ones that wait for it."""
    return reachable([node], lambda n: (a.parent for a in n.waiting if not a.parent.proof))


def _is_worth_pursuing(node: _Node, goals: Goals) -> bool:
    """Whether the goals are new, and can be proved one by one."""
    if goals and (len(goals) > _MOST_GOALS or len(node.route) >= _DEEPEST):
        return False
    shapes = tuple(goal.shape for goal in goals)
    if shapes in node.results or any(goal.has_existentials for goal in goals):
        return False
    node.results.add(shapes)
    return not any(above.goal.shape in shapes for above in _ancestors(node))
