"""MINT: a `types` block that declares each event's values, then `trace` and `negtrace` blocks.

types
withdraw amount:N[0:1000] currency:S
trace
withdraw 20 EUR
"""

import re
from collections.abc import Callable, Iterator

from callshape.analyzer.core.traces import Trace, Value, Values
from callshape.analyzer.readers.cleaning import number, plain_values
from callshape.analyzer.readers.files.streams import Input

_POSITIVE = {"trace": True, "negtrace": False}
_DECLARATION = r"([^:]+):([NDISB])I?(\[.*\])?"  # a second letter, I, marks an input
_KEYWORD = re.compile(r"((?ai:types|trace|negtrace))(\s[^:]*)?")
_INITIALS = "tTnN"  # of the keywords
_LINES_KEPT = 2**15
_Signature = list[tuple[str, str]]  # the name and type of each value


def _boolean(word: str) -> bool:
    return bool(["false", "true"].index(word.lower()))


_PARSERS: dict[str, Callable[[str], Value]] = {"S": str, "B": _boolean}


def recognises(source: Input) -> bool:
    lines = (line.strip().lower() for line in source.first_lines if not line.startswith("#"))
    if next(lines, "") != "types":
        return False
    return any(_keyword(text.strip(), {}) in _POSITIVE for _, text in source.lines())


def read(source: Input) -> Iterator[Trace]:
    types: dict[str, _Signature] = {}
    known: dict[str, tuple[str, Values]] = {}  # by the text of the line, as most come again
    for keyword, start, rows in _blocks(source, types):
        if keyword == "types" or len(known) > _LINES_KEPT:
            known.clear()
        if keyword == "types":
            types.clear()
            types.update(_signature(source, line, text) for line, text in rows)
            continue
        steps = [
            known.get(text) or known.setdefault(text, _step(source, line, text, types))
            for line, text in rows
        ]
        events = tuple([event for event, _ in steps])
        values = tuple([values for _, values in steps]) if source.options.values else None
        yield Trace(f"{source.name}:{start}", events, positive=_POSITIVE[keyword], values=values)


def _keyword(text: str, types: dict[str, _Signature]) -> str | None:
    match = _KEYWORD.fullmatch(text)
    return match[1].lower() if match and match[1] not in types else None


def _blocks(
    source: Input, types: dict[str, _Signature]
) -> Iterator[tuple[str, int, list[tuple[int, str]]]]:
    """Each keyword, with its line and the lines below it."""
    block: tuple[str, int, list[tuple[int, str]]] | None = None
    for line, text in source.lines():
        if not (text := text.strip()) or text[0] == "#":
            continue
        if text[0] in _INITIALS and (keyword := _keyword(text, types)):
            if block:
                yield block
            block = keyword, line, []
        elif block:
            block[2].append((line, text))
        else:
            raise source.error("a MINT file starts with `types`", line)
    if block:
        yield block


def _signature(source: Input, line: int, text: str) -> tuple[str, _Signature]:
    event, *declarations = text.split()
    signature = []
    for word in declarations:
        if not (match := re.fullmatch(_DECLARATION, word)):
            raise source.error(f"{word!r} is not NAME:TYPE with a type N, D, I, S or B", line)
        signature.append((match[1], match[2]))
    return event, signature


def _step(source: Input, line: int, text: str, types: dict[str, _Signature]) -> tuple[str, Values]:
    words = text.split()
    values = _values(source, line, words, types)
    return source.event(words[0], line), values


def _values(source: Input, line: int, words: list[str], types: dict[str, _Signature]) -> Values:
    event, *given = words
    if (signature := types.get(event)) is None:
        raise source.error(f"the event {event!r} is not declared under `types`", line)
    if not given:
        return {name: None for name, _ in signature}
    if len(given) != len(signature):
        raise source.error(f"{event!r} takes {len(signature)} values, not {len(given)}", line)
    values = []
    for (name, kind), word in zip(signature, given, strict=True):
        try:
            values.append((name, _PARSERS.get(kind, number)(word)))
        except ValueError as error:
            raise source.error(f"{name} has the type {kind}, but is {word!r}", line) from error
    return plain_values(values)
