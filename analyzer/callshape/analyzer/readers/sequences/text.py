"""Text with one trace a line, and white space between its events."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from callshape.analyzer.core.traces import Events, Trace
from callshape.analyzer.readers.files.streams import BLOCK, Input

SAMPLE = 30  # lines
_SUSPICIOUS_LINES = 10
_SHORT, _MOST_KNOWN = 200, 2**14
_STAMP = r".{0,40}?(\d\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d)"
_BRACKETS = r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>"
_HEADER = r"(?i)(?=(.*\s)?(case|trace)_?(id)?\b)(?=(.*\s)?(event|activity)\b)"


def read(source: Input) -> Iterator[Trace]:
    if not source.options.input_format:
        _question(source)
    name, file = source.names.__getitem__, source.name
    known: dict[str, Events] = {}  # short lines come again and again
    for number, line in source.lines():
        if events := known.get(line):
            yield Trace(f"{file}:{number}", events)
            continue
        if line == "{" and not source.options.input_format:
            cause = "JSON seems to start here; give --input-format json for spans, or else text"
            raise source.error(cause, number)
        events = tuple(map(name, line.split() if len(line) <= BLOCK else _words(line)))
        if not all(events):  # a word of nothing but invisible characters
            events = tuple(filter(None, events))
        if len(line) <= _SHORT and len(known) < _MOST_KNOWN:
            known[line] = events
        if events:
            yield Trace(f"{file}:{number}", events)


def _words(line: str) -> Iterator[str]:
    """Piece by piece, since all the words of a long line would take ten times its memory."""
    pieces = re.finditer(rf".{{1,{BLOCK}}}\S*", line)
    return chain.from_iterable(piece[0].split() for piece in pieces)


def _question(source: Input) -> None:
    """Any file can be read as text, so it must not look like something else."""
    lines = source.first_lines
    if doubt := other_reading(lines[:SAMPLE]):
        raise source.error(f"{doubt}; if each word is an event, give --input-format text")
    if len(lines) >= _SUSPICIOUS_LINES and all(len(line.split()) == 1 for line in lines):
        source.notice(
            "each line is read as a trace of one event; settle it with --input-format "
            "text, events (the file is one trace) or table"
        )


def other_reading(lines: Sequence[str]) -> str | None:
    """What else the lines seem to be, and what to do about it."""
    if sum(bool(re.match(_STAMP, line)) for line in lines) > len(lines) / 2:
        return r"this seems to be a log; say where its events are with --pattern '(?P<event>\w+)'"
    if any(line.split()[0] == "#" for line in lines):
        return "a line starts with #, but text has no comments; remove it"
    if len(lines) > 1 and re.match(_HEADER, lines[0]) and _is_header(lines):
        return "this seems to be a table; put commas or tabs between its columns"
    bare = [re.sub(_BRACKETS, "", line) for line in lines]
    for mark in ",", ";", "|", "->", "\N{RIGHTWARDS ARROW}":
        if any(mark in line for line in bare) and all(_split_by(mark, line) for line in bare):
            return f"`{mark}` seems to stand between events; put spaces there, or give --pattern"
    return None


def _is_header(lines: Sequence[str]) -> bool:
    names, *rows = (line.split() for line in lines)
    return all(len(row) >= len(names) and set(names).isdisjoint(row) for row in rows)


def _split_by(mark: str, line: str) -> bool:
    """Whether a line can be a list with this mark, rather than words that have it inside."""
    return len(line.split()) < 2 or f"{mark} " in line
