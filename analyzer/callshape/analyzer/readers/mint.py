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
from callshape.analyzer.readers.streams import Input

_POSITIVE = {"trace": True, "negtrace": False}
_DECLARATION = r"([^:]+):([NDISB])I?(\[.*\])?"  # a second letter, I, marks an input
_Signature = list[tuple[str, str]]  # the name and type of each value


def _boolean(word: str) -> bool:
    return bool(["false", "true"].index(word.lower()))


_PARSERS: dict[str, Callable[[str], Value]] = {"S": str, "B": _boolean}


def recognises(source: Input) -> bool:
    lines = (line.strip().lower() for line in source.first_lines if not line.startswith("#"))
    if next(lines, "") != "types":
        return False
    return any(_keyword(words, {}) in _POSITIVE for _, words in source.words())


def read(source: Input) -> Iterator[Trace]:
    types: dict[str, _Signature] = {}
    for keyword, start, rows in _blocks(source, types):
        if keyword == "types":
            types.clear()
            types.update({words[0]: _signature(source, line, words) for line, words in rows})
            continue
        values = tuple(_values(source, line, words, types) for line, words in rows)
        yield Trace(
            f"{source.name}:{start}",
            tuple(source.event(words[0], line) for line, words in rows),
            positive=_POSITIVE[keyword],
            values=values if source.options.values else None,
        )


def _keyword(words: list[str], types: dict[str, _Signature]) -> str | None:
    word = words[0].lower()
    if word not in ("types", *_POSITIVE) or words[0] in types:
        return None
    return None if any(":" in rest for rest in words[1:]) else word


def _blocks(
    source: Input, types: dict[str, _Signature]
) -> Iterator[tuple[str, int, list[tuple[int, list[str]]]]]:
    """Each keyword, with its line and the rows below it."""
    block: tuple[str, int, list[tuple[int, list[str]]]] | None = None
    for line, words in source.words():
        if keyword := _keyword(words, types):
            if block:
                yield block
            block = keyword, line, []
        elif not words[0].startswith("#"):
            if not block:
                raise source.error("a MINT file starts with `types`", line)
            block[2].append((line, words))
    if block:
        yield block


def _signature(source: Input, line: int, words: list[str]) -> _Signature:
    signature = []
    for word in words[1:]:
        if not (match := re.fullmatch(_DECLARATION, word)):
            raise source.error(f"{word!r} is not NAME:TYPE with a type N, D, I, S or B", line)
        signature.append((match[1], match[2]))
    return signature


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
