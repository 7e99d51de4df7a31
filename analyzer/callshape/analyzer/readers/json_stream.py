"""JSON, record by record, so that no large document is ever held whole.

A record is a top-level value, of which there may be many, or an item of a top-level array of
objects or arrays. A large object that wraps a batch, such as `{"traceEvents": [...]}`, comes as
one such object for each item of the batch.
"""

import gc
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, TextIO

import msgspec

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers.files import limits
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.formats import CONSOLE_SPAN, has_console_spans

Record = tuple[int, Any]  # with the line on which it starts

WINDOW = 2**20  # characters: a value up to this size is parsed in one go
_BATCHES = {"traceEvents", "resourceSpans", "resource_spans", "batches", "data", "traces"}
_STRETCH = 2**15  # characters of records that are parsed before any is handed out
_MARGIN = 16  # a parse that stops this near the end of the buffer may only lack more text
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[{]")
_CONSOLE_SPAN = re.compile(CONSOLE_SPAN)
# What lies between records that are parsed together.
_COMMA = re.compile(r"\s*,\s*(?=[\[{])")
_NEXT_RECORD = re.compile(r"\s*(?=\{|\[\s*[^\s\[{])")
_NEXT_SPAN = re.compile(rf"\s*(?={CONSOLE_SPAN})")
_NOTHING = re.compile(r"(?!)")
_decode = json.JSONDecoder().raw_decode


def typed[Shape](source: Input, record: object, shape: type[Shape], line: int) -> Shape:
    """Check a record against the shape that its format gives it."""
    holder = _holder(shape)  # type: ignore[arg-type]
    try:
        held: Shape = msgspec.convert((record,), holder, strict=False).held
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = str(error).replace("`$[0]", "`$").removesuffix(" - at `$`")
        raise source.error(f"a record does not fit its format: {cause}", line) from error
    return held


@cache
def _holder(shape: Any) -> Any:
    """msgspec studies a type such as `list[Span]` at each call, unless it is a struct's field."""
    return msgspec.defstruct("Holder", [("held", shape)], array_like=True, gc=False)


def records(source: Input) -> Iterator[Record]:
    return chain.from_iterable(_stretches(source))


def _stretches(source: Input) -> Iterator[list[Record]]:
    # The first span may come only after a long stretch of the program's own output.
    late = source.options.input_format and not re.match(r"\s*[\[{]", source.head)
    amid_output, skipped = late or has_console_spans(source.head), 0
    with source.text() as text:
        scanner = _Scanner(source, text)
        while scanner.peek():
            if amid_output and not scanner.sees(_CONSOLE_SPAN):
                scanner.skip_line()
                skipped += 1
            elif scanner.sees(_ARRAY_OF_RECORDS):
                yield from scanner.items(may_be_open=True)
            else:
                yield from scanner.pieces(_NEXT_SPAN if amid_output else _NEXT_RECORD)
    if skipped:
        source.notice(f"left out {counted(skipped, 'line')} between the spans")


class _Scanner:
    """Finds where values start. The standard library parses them."""

    def __init__(self, source: Input, text: TextIO) -> None:
        self.source, self.text = source, text
        self.buffer, self.at, self.line, self.ended = "", 0, 1, False

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._move(_SPACE.match(self.buffer, self.at).end())  # type: ignore[union-attr]
            if self.ended or len(self.buffer) - self.at >= WINDOW:
                return self.buffer[self.at : self.at + 1]
            self._extend()

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.buffer, self.at) is not None

    def skip_line(self) -> None:
        self._move(self.buffer.find("\n", self.at) + 1 or len(self.buffer))

    def items(self, may_be_open: bool = False) -> Iterator[list[Record]]:
        """The items of an array. Chrome's format lets one end in a comma, or not be closed."""
        self._take("[")
        while self.peek() not in ("]", ""):
            yield self._values(_COMMA)
            if self.peek() not in ("]", ""):
                self._take(",")
        if self.peek() or not (may_be_open and re.search(r'"ph"\s*:', self.source.head)):
            self._take("]")

    def pieces(self, gap: re.Pattern[str]) -> Iterator[list[Record]]:
        if parsed := self._parse(gap):
            yield parsed
        elif self.peek() == "{":
            yield from self._members()
        else:
            yield self._values()

    def _members(self) -> Iterator[list[Record]]:
        line, members, batched = self.line, {}, False
        separator = self._take("{")
        while separator != "}":
            key = str(self._values()[0][1])
            self._take(":")
            if key in _BATCHES and self.peek() and self.sees(_ARRAY_OF_RECORDS):
                for items in self.items():
                    yield [(start, {key: [item]}) for start, item in items]
                batched = True
            else:
                members[key] = self._values()[0][1]
            separator = self._take("}" if self.peek() == "}" else ",")
        if not batched:
            yield [(line, members)]

    def _values(self, gap: re.Pattern[str] = _NOTHING) -> list[Record]:
        """At least one value, however much text that takes."""
        self.peek()
        while not (parsed := self._parse(gap)):
            if len(self.buffer) - self.at > limits.LINE:
                raise self._error(f"a record is over the limit of {limits.LINE:,} characters")
            self._extend()
        return parsed

    def _parse(self, gap: re.Pattern[str]) -> list[Record]:
        """The next value and some that follow it after a gap; none if it goes past the buffer."""
        buffer, line = self.buffer, self.line
        start = end = mark = self.at  # `line` is that of `mark`
        sure = len(buffer) if self.ended else len(buffer) - _MARGIN
        enough, found = start + _STRETCH, list[Record]()
        try:
            while (parsed := _decode(buffer, start))[1] <= sure:
                if parsed[1] - start > 2 * limits.DEPTH:
                    _require_depth(parsed[0])
                line += buffer.count("\n", mark, mark := start)
                found.append((line, parsed[0]))
                if (end := parsed[1]) > enough or not (after := gap.match(buffer, end)):
                    break
                start = after.end()
        except (ValueError, RecursionError) as error:
            # What came before is handed out first, and the next call meets the fault again.
            if not found and not self._lacks_text(error, sure):
                raise self._refusal(error) from error
        self.at, self.line = mark, line
        self._move(end)
        return found

    def _lacks_text(self, error: Exception, sure: int) -> bool:
        if self.ended or not isinstance(error, json.JSONDecodeError):
            return False
        return error.pos > sure or error.msg.startswith("Unterminated")

    def _refusal(self, error: Exception) -> CallshapeError:
        if isinstance(error, RecursionError):
            return self._error(f"the JSON is nested past the limit of {limits.DEPTH} levels")
        if not isinstance(error, json.JSONDecodeError):
            return self._error("a number has too many digits")
        self._move(error.pos)
        return self._error(f"the JSON is damaged: {re.sub('( starting)? at$', '', error.msg)}")

    def _take(self, character: str) -> str:
        if (found := self.peek()) != character:
            cause = f"expected {character!r}" if found else "it is cut off"
            raise self._error(f"the JSON is damaged: {cause}")
        self.at += 1
        return character

    def _move(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def _extend(self) -> None:
        rest = self.buffer[self.at :]
        more = self.text.read(min(max(4 * WINDOW, len(rest)), limits.LINE + _MARGIN - len(rest)))
        self.buffer, self.at, self.ended = rest + more, 0, not more

    def _error(self, cause: str) -> CallshapeError:
        return self.source.error(cause, self.line)


def _require_depth(value: Any) -> None:
    """Fail as the parser does at its own limit, which differs between versions of Python."""
    level = [value]
    for _ in range(limits.DEPTH):
        if not (level := gc.get_referents(*level)):  # the items of all its lists and objects
            return
    if any(isinstance(item, dict | list) for item in level):
        raise RecursionError
