"""What can be chosen about mining."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from msgspec import Struct

from callshape.analyzer.core.choices import require_choice
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule

Learner = Literal["auto", "ktail", "efsm"]
Check = Literal["exact", "approximate", "off"]
Classifier = Literal["tree", "bayes", "neighbours", "boosting"]

SUPPORT = 0.2
RARE_SUPPORT = 0.01


class MineOptions(Struct, frozen=True):
    learner: Learner = "auto"
    k: int = 2  # for kTail
    steering: Check = "exact"
    # Given rules take the place of mined ones. They go by model name, or "" for every model.
    rules: Mapping[str, tuple[Rule, ...]] | None = None
    support: float | None = None  # occurrences of a rule's premise, as a share of the traces
    max_rule_length: int = 2
    classifier: Classifier = "tree"  # for guards

    @classmethod
    def of(cls, **choices: Any) -> Self:
        """Check a person's choices. One that only a certain learner has implies that learner."""
        for name, learner in ("k", "ktail"), ("classifier", "efsm"):
            if name in choices and choices.setdefault("learner", learner) != learner:
                raise CallshapeError(f"the option {name} goes with the learner {learner}")
        for name, kind in ("learner", Learner), ("steering", Check), ("classifier", Classifier):
            if name in choices:
                require_choice(name, choices[name], kind)
        return cls(**choices)

    @property
    def pair_support(self) -> float:
        """The learners that test a rule's significance can afford to consider rare ones."""
        default = SUPPORT if self.learner == "ktail" else RARE_SUPPORT
        return default if self.support is None else self.support
