"""What can be chosen about mining."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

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

    @property
    def pair_support(self) -> float:
        """The learners that test a rule's significance can afford to consider rare ones."""
        default = SUPPORT if self.learner == "ktail" else RARE_SUPPORT
        return default if self.support is None else self.support
