"""Proofs as trees of tactics, and as the script that a person would write."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_WIDTH = 72
# These take all of a `;` chain that follows them as their own argument.
_GREEDY = re.compile(r"\b(?:now|let|by|d?intuition|firstorder)\b.")


class Tree(NamedTuple):
    tactic: str
    branches: tuple[Tree, ...] = ()  # one for each goal that the tactic leaves

    def nodes(self) -> Iterator[Tree]:
        yield self
        for branch in self.branches:
            yield from branch.nodes()

    def inline(self) -> str:
        """The whole proof as one tactic."""
        rest = " | ".join(branch.inline() for branch in self.branches)
        return f"({self.tactic}); [{rest}]" if rest else self.tactic

    def lines(self, depth: int = 0) -> list[str]:
        """The script: chains where all goals go the same way, and bullets elsewhere."""
        if chain := self._chain():
            *links, last = chain
            if links and last == "easy":
                return [f"now {'; '.join(links)}."]
            return [f"{'; '.join(chain)}."]
        if len(self.branches) == 1:
            return [f"{self.tactic}.", *self.branches[0].lines(depth)]
        bullet = "-+*"[depth % 3] * (depth // 3 + 1)
        lines = [f"{self.tactic}."]
        for first, *rest in (branch.lines(depth + 1) for branch in self.branches):
            lines += [f"{bullet} {first}", *(" " * (len(bullet) + 1) + line for line in rest)]
        return lines

    def _chain(self) -> list[str] | None:
        if not self.branches:
            return [self.tactic]
        rest, *others = (branch._chain() for branch in self.branches)
        if rest is None or any(other != rest for other in others):
            return None
        chain = [f"({self.tactic})" if _GREEDY.search(self.tactic) else self.tactic, *rest]
        return chain if len("; ".join(chain)) <= _WIDTH else None


def shortened(tree: Tree, proves: Callable[[str], bool]) -> Tree:
    """Leave out the search's detours, for as long as the result still proves the lemma."""
    while simpler := next((each for each in _simpler(tree) if proves(each.inline())), None):
        tree = simpler
    return tree


def _simpler(tree: Tree) -> Iterator[Tree]:
    """The tree without one step, or with one branch's proof serving all of its siblings."""
    tactic, branches = tree
    distinct = list(dict.fromkeys(branches))
    yield from distinct
    if len(distinct) > 1:
        alike = (Tree(tactic, (branch,) * len(branches)) for branch in distinct)
        yield from (each for each in alike if each._chain())
    for branch in distinct:
        for simpler in _simpler(branch):
            yield Tree(tactic, tuple(simpler if b == branch else b for b in branches))
