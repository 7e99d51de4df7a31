"""The words that every format shares."""

import re
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, joined, printable
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.core.rules import Rule

COMMAND_LABELS = frozenset({"see", "accept"})  # the details that are meant to be pasted
SHORT_ID = 20  # of longer ids, one is enough
MOST_WORDS_COMPARED = 200  # difflib takes cubic time on repeated words
RULES_IN_A_SENTENCE = 4


class Sentence(Struct):
    """Rules with the same premise, said together."""

    parts: list[str]  # words and events by turns
    support: int
    rules: int


def outside_ci_syntax(text: str) -> str:
    """Keep GitHub Actions from obeying a line that starts with `::` or holds `##[`."""
    return re.sub(r"(?m)^( *)::", r"\1\\::", text).replace("##[", "##\\[")


def place(finding: Finding) -> str:
    """`shop/cart.py:12, edited`."""
    return ", ".join([str(finding.site)] * bool(finding.site) + ["edited"] * finding.edited)


def extent(finding: Finding) -> str:
    """`in 77 tests`. Only a finding of a test run says which test to see, and counts tests."""
    if not finding.count:
        return ""
    tests = "see" in dict(finding.details)
    return f"in {counted(finding.count, 'test' if tests else 'trace')}"


def rows(finding: Finding) -> list[tuple[str, str]]:
    """The details, with where to look if they do not say so themselves."""
    details = list(finding.details)
    if finding.traces and not any(t in text for t in finding.traces for _, text in details):
        named = finding.traces[: 3 if len(finding.traces[0]) <= SHORT_ID else 1]
        more = f" and {finding.count - len(named):,} more" if finding.count > len(named) else ""
        details.append(("in", ", ".join(named) + more))
    return details


def contrasted(finding: Finding) -> list[tuple[str, list[str]]]:
    """The rows, each in printable parts. Every second part is where `was` and `now` differ."""
    texts = [(label, printable(text)) for label, text in rows(finding)]
    sides = ([row for row in texts if row[0] == label] for label in ("was", "now"))
    marked: dict[tuple[str, str], list[str]] = {}
    for was, now in zip(*sides, strict=False):
        if (was[1] + now[1]).count(" ") <= MOST_WORDS_COMPARED:
            marked |= zip((was, now), _differences(was[1], now[1]), strict=True)
    return [(label, marked.get((label, text), [text])) for label, text in texts]


def _differences(*texts: str) -> list[list[str]]:
    from difflib import SequenceMatcher

    old, new = (text.split(" ") for text in texts)
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    parts = []
    for side, words in enumerate((old, new)):
        shared = {block[side] + offset for block in blocks for offset in range(block.size)}
        marked = (word if n in shared else f"\0{word}\0" for n, word in enumerate(words))
        parts.append(" ".join(marked).replace("\0 \0", " ").split("\0"))
    return parts


def plain(finding: Finding) -> list[str]:
    """A finding as lines of plain text, without its place."""
    lines = [f"{finding.message} ({extent(finding)})" if finding.count else finding.message]
    lines += (f"{label}: {text}" for label, text in rows(finding))
    return [printable(line) for line in lines]


def sentences(model: Model, most: int) -> list[Sentence]:
    """The rules with most support."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for rule in nlargest(most * RULES_IN_A_SENTENCE, model.rules, key=lambda rule: rule.support):
        groups[rule.kind, rule.pre, rule.support].append(rule)
    return [
        _sentence(model, rules[first : first + RULES_IN_A_SENTENCE])
        for rules in groups.values()
        for first in range(0, len(rules), RULES_IN_A_SENTENCE)
    ][:most]


def _sentence(model: Model, rules: Sequence[Rule]) -> Sentence:
    def marked(event: str) -> str:
        return f"\0{printable(model.label(event))}\0"

    first, *others = rules
    clauses = [first.sentence(marked), *(r.sides(marked)[1] for r in others)]
    text = joined(clauses)
    return Sentence(text.split("\0"), first.support, len(rules))


def tally(findings: Sequence[Finding]) -> str:
    """`2 failures, 1 note`."""
    failures = sum(finding.severity == "fail" for finding in findings)
    counts = (failures, "failure"), (len(findings) - failures, "note")
    return ", ".join(counted(count, noun) for count, noun in counts if count) or "no findings"


def most_surprising(report: Report) -> Sequence[Verdict]:
    """None, unless there are scores to compare."""
    top = report.surprising
    return top if len(top) > 1 and top[0].surprise else []
