"""Findings: what callshape has to say, in terms that a person can act on."""

import zlib
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from callshape.analyzer.core.traces import Events, Site

Severity = Literal["fail", "note"]


class Finding(Struct, frozen=True):
    """One cause, however many traces show it. Its texts hold no markup and no state numbers."""

    kind: str  # one lower-case word, such as `lost`, `novel` or `suspect`
    severity: Severity
    subject: str  # as people know it: `Class.method`
    message: str  # one sentence that stands alone
    model: str = ""  # the full name of the model that it is about
    site: Site | None = None
    edited: bool = False  # the subject's source has changed
    details: tuple[tuple[str, str], ...] = ()  # labelled rows: ("was", "seek write flush")
    traces: tuple[str, ...] = ()  # a few of the tests or traces that show it
    count: int = 0  # how many show it
    path: Events = ()  # an example, in full names
    departure: int | None = None  # where `path` goes wrong; its length if it ends too soon
    cause: str = ""  # what identifies it, where the message holds an example

    @property
    def id(self) -> str:
        """A short name that stays the same from run to run."""
        cause = "\n".join((self.kind, self.model, self.cause or self.message))
        return f"{zlib.crc32(cause.encode()) >> 8:06x}"


def failing(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "fail" for finding in findings)
