"""Temporal rules, as Lo, Mariani and Pezzè define them (ESEC/FSE 2009, section 3).

future   whenever `pre` has happened, `post` happens later
past     whenever `pre` is about to happen, `post` has happened before

Each side is a sequence whose events need not be adjacent.
"""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from callshape.analyzer.core.traces import Events

Kind = Literal["future", "past"]


class Rule(Struct, frozen=True, order=True):
    kind: Kind
    pre: Events
    post: Events
    support: int = 0  # how often `pre` occurs in the traces
    confidence: float = 1.0  # the share of those occurrences that keep the rule

    def __post_init__(self) -> None:
        if not self.pre or not self.post:
            raise ValueError("each side of a rule needs an event")

    def broken_at(self, events: Events) -> int | None:
        """The index of an event that triggers the rule in vain, or None if the rule holds."""
        if self.kind == "future":
            return _last_unanswered(events, self.pre, self.post)
        index = _last_unanswered(events[::-1], self.pre[::-1], self.post[::-1])
        return None if index is None else len(events) - 1 - index

    def sides(self, label: Callable[[str], str]) -> tuple[str, str]:
        """The premise and the consequence, in words."""
        return " then ".join(map(label, self.pre)), " then ".join(map(label, self.post))

    def sentence(self, label: Callable[[str], str] = str) -> str:
        pre, post = self.sides(label)
        return f"{pre} is always {'followed' if self.kind == 'future' else 'preceded'} by {post}"


def _last_unanswered(events: Events, pre: Events, post: Events) -> int | None:
    # If the last trigger is answered, so is every earlier one.
    if pre[-1] not in events:
        return None
    last = len(events) - 1 - events[::-1].index(pre[-1])
    triggered = _contains(events[:last], pre[:-1])
    return last if triggered and not _contains(events[last + 1 :], post) else None


def _contains(events: Events, subsequence: Events) -> bool:
    rest = iter(events)
    return all(event in rest for event in subsequence)
