"""Rules that a person gives: the file that holds them, and fitting them to the traces.

[shop.cart:Cart]       # the model that the next rules are for; before the first, all
open -> close          # future: open is always followed by close
read <- open           # past: read is always preceded by open
lock lock -> "a name"  # each side is a sequence; odd names are JSON strings
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
lazy from difflib import get_close_matches

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.names import short, shorten
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, TraceSet

RuleBook = Mapping[str, tuple[Rule, ...]]
EVERY_MODEL = ""

_STRING = r'"(?:[^"\\]|\\.)*"'
_BARE = r'(?:(?!->|<-)[^\s"#])+'
_TOKEN = re.compile(rf"{_STRING}|->|<-|#.*|{_BARE}|\S")
_HEADER = re.compile(rf"\s*\[\s*({_STRING}|{_BARE})\s*\]\s*(?:#.*)?")


def quote(name: str) -> str:
    if re.fullmatch(_BARE, name) and name.isprintable() and not name.startswith("["):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def spell(rule: Rule) -> str:
    arrow = "->" if rule.kind == "future" else "<-"
    return " ".join([*map(quote, rule.pre), arrow, *map(quote, rule.post)])


def read_rules(path: str | Path) -> RuleBook:
    """Read a rule file, such as `analyze rules` writes."""
    book: dict[str, list[Rule]] = {}
    model = EVERY_MODEL
    try:
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise CallshapeError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    for number, line in enumerate(lines, 1):
        try:
            if header := _HEADER.fullmatch(line):
                model = _unquote(header[1])
            elif tokens := [t for t in _TOKEN.findall(line) if not t.startswith("#")]:
                book.setdefault(model, []).append(_parse(tokens))
        except ValueError as error:
            expected = "expected a rule such as `open -> close` or `read <- open`"
            raise CallshapeError(f"{path}:{number}: {expected}, not {line[:80]!r}") from error
    return {model: tuple(rules) for model, rules in book.items()}


def _parse(tokens: list[str]) -> Rule:
    (arrow,) = (i for i, token in enumerate(tokens) if token in ("->", "<-"))
    pre, post = (tuple(map(_unquote, side)) for side in (tokens[:arrow], tokens[arrow + 1 :]))
    return Rule("future" if tokens[arrow] == "->" else "past", pre, post)


def _unquote(token: str) -> str:
    return str(json.loads(token)) if token.startswith('"') else token


def require_known_names(book: RuleBook, sets: Sequence[TraceSet]) -> None:
    """A misspelt name would make a rule hold vacuously, so it is an error."""
    for model, rules in book.items():
        meant = [traces for traces in sets if model in _names_of(traces)]
        if not meant:
            raise _unknown("model", model, [traces.subject.name for traces in sets])
        known = {name for traces in meant for name in _spellings(traces)}
        for event in (event for rule in rules for event in rule.pre + rule.post):
            if event not in known:
                raise _unknown("event", event, known)


def _unknown(noun: str, name: str, known: Collection[str]) -> CallshapeError:
    hint = "".join(f"; did you mean {c!r}?" for c in get_close_matches(name, sorted(known), 1))
    return CallshapeError(f"the rules name the {noun} {name!r}, which the traces lack{hint}")


def rules_for(traces: TraceSet, book: RuleBook) -> list[Rule]:
    """The given rules that these traces trigger, in full names. They must all hold."""
    spellings = _spellings(traces)
    rules = set()
    for given in (rule for name in _names_of(traces) for rule in book.get(name, ())):
        pre, post = (tuple(spellings.get(e, e) for e in side) for side in (given.pre, given.post))
        rule = Rule(given.kind, pre, post)
        for trace in traces.counts:
            if (index := rule.broken_at(trace)) is not None:
                raise CallshapeError(
                    f"the rule `{spell(given)}` is broken by the training trace"
                    f" {traces.origins[trace][0]}, at its event {index + 1} ({trace[index]})"
                )
        if support := sum(n * _triggers(rule, trace) for trace, n in traces.counts.items()):
            rules.add(Rule(given.kind, pre, post, support))
    return sorted(rules)


def _triggers(rule: Rule, trace: Events) -> int:
    direction = 1 if rule.kind == "future" else -1
    *lead, last = rule.pre[::direction]
    rest = iter(trace[::direction])
    return list(rest).count(last) if all(event in rest for event in lead) else 0


def _names_of(traces: TraceSet) -> set[str]:
    subject = traces.subject
    return {EVERY_MODEL, subject.name, short(subject.name) if subject.view else subject.name}


def _spellings(traces: TraceSet) -> dict[str, str]:
    """Each event's full name, by that name and by its short one."""
    events = set[str]().union(*traces.counts)
    labels = shorten(events) if traces.subject.view else {event: event for event in events}
    return {label: event for event, label in labels.items()} | {e: e for e in labels}
