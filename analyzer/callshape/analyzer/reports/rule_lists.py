"""Mined rules, by model name, as a file to edit or as JSON."""

from collections.abc import Mapping, Sequence
from math import floor

import msgspec

from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.rules.given import quote, spell

LEGEND = """\
# a -> b   a is always followed by b, sooner or later
# a <- b   a is always preceded by b
# Add, change or delete rules, and pass this file to --rules.
"""


def as_text(rules: Mapping[str, Sequence[Rule]]) -> str:
    lines = [LEGEND]
    for model, mined in rules.items():
        if mined and len(rules) > 1:
            lines.append(f"[{quote(model)}]")
        lines += [*map(_line, mined), ""] if mined else []
    return "\n".join(lines)


def _line(rule: Rule) -> str:
    if rule.confidence == 1:
        return f"{spell(rule):40}  # support {rule.support}"
    percent = floor(rule.confidence * 1000) / 10  # never rounded up to 100
    return f"# {spell(rule):38}  # support {rule.support}, holds in {percent}% so it cannot steer"


def as_json(rules: Mapping[str, Sequence[Rule]]) -> str:
    rows = [
        {
            "model": model,
            "kind": rule.kind,
            "pre": _side(rule.pre),
            "post": _side(rule.post),
            "support": rule.support,
            "confidence": rule.confidence,
        }
        for model, mined in rules.items()
        for rule in mined
    ]
    return msgspec.json.encode({"rules": rows}).decode() + "\n"


def _side(events: Events) -> str | Events:
    return events[0] if len(events) == 1 else events
