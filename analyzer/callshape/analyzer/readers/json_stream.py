"""JSON, record by record, so that no large document is ever held whole.

A record is a top-level value, of which there may be many, or an item of a top-level array of
objects or arrays. A large object that wraps a batch, such as `{"traceEvents": [...]}`, comes as
one such object for each item of the batch.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers import limits
from callshape.analyzer.readers.formats import CONSOLE_SPAN, has_console_spans
from callshape.analyzer.readers.streams import Input

Record = tuple[int, Any]  # with the line on which it starts

WINDOW = 2**20  # characters: a value up to this size is parsed in one go
_BATCHES = {"traceEvents", "resourceSpans", "resource_spans", "batches", "data", "traces"}
_MARGIN = 16  # a parse that stops this near the end of the buffer may only lack more text
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[{]")
_CONSOLE_SPAN = re.compile(CONSOLE_SPAN)
_decode = json.JSONDecoder().raw_decode


def records(source: Input) -> Iterator[Record]:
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
                yield from scanner.pieces()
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

    def items(self, may_be_open: bool = False) -> Iterator[Record]:
        """The items of an array. Chrome's format lets one end in a comma, or not be closed."""
        self._take("[")
        while self.peek() not in ("]", ""):
            yield self.line, self._value()
            if self.peek() not in ("]", ""):
                self._take(",")
        if self.peek() or not (may_be_open and re.search(r'"ph"\s*:', self.source.head)):
            self._take("]")

    def pieces(self) -> Iterator[Record]:
        line = self.line
        if (parsed := self._parse()) is not None:
            yield line, parsed[0]
        elif self.peek() == "{":
            yield from self._members()
        else:
            yield line, self._value()

    def _members(self) -> Iterator[Record]:
        line, members, batched = self.line, {}, False
        separator = self._take("{")
        while separator != "}":
            key = str(self._value())
            self._take(":")
            if key in _BATCHES and self.peek() and self.sees(_ARRAY_OF_RECORDS):
                yield from ((start, {key: [item]}) for start, item in self.items())
                batched = True
            else:
                members[key] = self._value()
            separator = self._take("}" if self.peek() == "}" else ",")
        if not batched:
            yield line, members

    def _value(self) -> Any:
        self.peek()
        while (parsed := self._parse()) is None:
            if len(self.buffer) - self.at > limits.LINE:
                raise self._error(f"a record is over the limit of {limits.LINE:,} characters")
            self._extend()
        return parsed[0]

    def _parse(self) -> tuple[Any] | None:
        """The next value, or None if it goes on past the buffer."""
        sure = len(self.buffer) if self.ended else len(self.buffer) - _MARGIN
        try:
            value, end = _decode(self.buffer, self.at)
        except json.JSONDecodeError as error:
            if not self.ended and (error.pos > sure or error.msg.startswith("Unterminated")):
                return None
            self._move(error.pos)
            cause = re.sub("( starting)? at$", "", error.msg)
            raise self._error(f"the JSON is damaged: {cause}") from error
        except RecursionError as error:
            raise self._too_deep() from error
        except ValueError as error:
            raise self._error("a number has too many digits") from error
        if end > sure:
            return None
        if end - self.at > 2 * limits.DEPTH and _deeper_than(limits.DEPTH, value):
            raise self._too_deep()
        self._move(end)
        return (value,)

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

    def _too_deep(self) -> CallshapeError:
        return self._error(f"the JSON is nested past the limit of {limits.DEPTH} levels")

    def _error(self, cause: str) -> CallshapeError:
        return self.source.error(cause, self.line)


def _deeper_than(depth: int, value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(depth + 1):
        level = [
            item.values() if type(item) is dict else item
            for items in level
            for item in items
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return False
    return True
