"""The words that every format shares."""

import re
from collections.abc import Sequence

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import counted

COMMAND_LABELS = frozenset({"see", "accept"})  # the details that are meant to be pasted


def printable(text: str) -> str:
    """Spell out what would act instead of showing: newlines, escapes, changes of direction."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def outside_ci_syntax(text: str) -> str:
    """Keep GitHub Actions from obeying a line that starts with `::` or holds `##[`."""
    return re.sub(r"(?m)^( *)::", r"\1\\::", text).replace("##[", "##\\[")


def place(finding: Finding) -> str:
    """`shop/cart.py:12, edited`."""
    return ", ".join([str(finding.site)] * bool(finding.site) + ["edited"] * finding.edited)


def extent(finding: Finding) -> str:
    """`in 77 tests`."""
    if not finding.count:
        return ""
    tests = finding.traces and all(".py::" in trace for trace in finding.traces)
    return f"in {counted(finding.count, 'test' if tests else 'trace')}"


def rows(finding: Finding) -> list[tuple[str, str]]:
    """The details, with where to look if they do not say so themselves."""
    details = list(finding.details)
    if finding.traces and not any(t in text for t in finding.traces for _, text in details):
        details.append(("in", ", ".join(finding.traces[:3])))
    return details


def plain(finding: Finding) -> list[str]:
    """A finding as lines of plain text, without its place."""
    lines = [f"{finding.message} ({extent(finding)})" if finding.count else finding.message]
    lines += (f"{label}: {text}" for label, text in rows(finding))
    return [printable(line) for line in lines]


def tally(findings: Sequence[Finding]) -> str:
    """`2 failures, 1 note`."""
    failures = sum(finding.severity == "fail" for finding in findings)
    counts = (failures, "failure"), (len(findings) - failures, "note")
    return ", ".join(counted(count, noun) for count, noun in counts if count) or "no findings"
