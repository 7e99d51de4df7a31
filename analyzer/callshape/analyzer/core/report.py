"""What a command has found, as a value for the renderers."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.guards import Guard
from callshape.analyzer.core.model import Model

Side = Literal["both", "old", "new"]


class AlignedTransition(Struct, frozen=True):
    source: int
    event: str
    target: int
    side: Side
    guard: Guard | None = None


class Alignment(Struct, frozen=True):
    """Two versions of a model laid over each other, for one picture. State 0 is the start."""

    model: str
    states: tuple[Side, ...]
    accepting: dict[int, Side]
    transitions: tuple[AlignedTransition, ...]


class Verdict(Struct, frozen=True, gc=False):
    """What `check` made of one trace."""

    id: str
    flagged: bool
    model: str = ""
    surprise: float = 0.0
    finding: str | None = None  # the id of the finding that gives the reason


class Report(Struct, frozen=True):
    title: str
    models: Sequence[Model] = ()  # in a comparison, the new ones, and old ones that vanished
    findings: Sequence[Finding] = ()  # most serious first
    summary: Sequence[str] = ()  # short closing lines, such as what was left out
    alignments: Sequence[Alignment] = ()
    surprising: Sequence[Verdict] = ()  # for `check`: the few most surprising, in that order
    verdicts: Sequence[Verdict] | None = None  # and one for each trace, in order, if asked for
