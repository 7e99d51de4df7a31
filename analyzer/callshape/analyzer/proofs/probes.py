"""Tries tactics on a goal without changing Coq's state.

Coq spends longer on a sentence than on most tactics. So one sentence goes from the lemma to the
goal, tries several tactics there, prints what each leaves, and fails, which undoes it all.
"""

import time
from collections.abc import Sequence
from math import ceil

from callshape.analyzer.proofs.coqtop import Coqtop, Reply
from callshape.analyzer.proofs.goals import SHOW, Goal, read_goals

Route = tuple[tuple[str, int, int], ...]  # each tactic, which of its goals to take, and how many
Goals = tuple[Goal, ...]

_GRACE = 5  # seconds that Coq gets to honour its own timeout, before it is restarted


class Prober:
    """For one lemma, whose proof is open and has been prepared."""

    def __init__(self, coq: Coqtop, seconds: float) -> None:
        self._coq, self._deadline = coq, time.monotonic() + seconds
        self.hopeless: set[str] = set()  # tactics that Coq cannot read here, or that hang

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def outcomes(self, route: Route, tactics: Sequence[str]) -> dict[str, Goals]:
        """The goals left by each tactic that makes progress."""
        found: dict[str, Goals] = {}
        batches = [list(tactics)]
        while batches and self.seconds_left > 0 and () not in found.values():
            batch = batches.pop()
            reply = self._ask(_trials(route, batch), ceil(self.seconds_left))
            *tried, _ = _sections(reply.messages)
            for tactic, section in zip(batch, tried, strict=False):
                if "@ok" in section:
                    found[tactic] = tuple(read_goals(section))
                elif "@quick" not in section:
                    self.hopeless.add(tactic)
            if len(tried) == len(batch):
                continue
            if "@begun" in reply.messages or len(batch) == 1:  # the next tactic stopped Coq
                self.hopeless.add(batch[len(tried)])
                batches += filter(None, [batch[len(tried) + 1 :]])
            else:  # Coq cannot read one of them
                batches += batch[len(batch) // 2 :], batch[: len(batch) // 2]
        return found

    def proves(self, tactic: str) -> bool:
        return self.seconds_left > 0 and self._ask(f"solve [{tactic}]", 1).accepted

    def _ask(self, tactic: str, seconds: int) -> Reply:
        return self._coq.ask(f"Timeout {seconds} {tactic}.", seconds + _GRACE)


def _trials(route: Route, tactics: Sequence[str]) -> str:
    trials = "".join(
        f'try (timeout 1 (try (once (progress ({tactic})); {SHOW}; idtac "@ok"; gfail)); '
        'idtac "@quick"); idtac "@next"; '
        for tactic in tactics
    )
    there = "".join(f"once ({tactic}); [{' |' * index} " for tactic, index, _ in route)
    back = "".join(f"{' |' * (count - index - 1)} ]" for _, index, count in reversed(route))
    return f'{there}idtac "@begun"; {trials}fail{back}'


def _sections(messages: Sequence[str]) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for message in messages:
        if message == "@next":
            sections.append([])
        else:
            sections[-1].append(message)
    return sections
