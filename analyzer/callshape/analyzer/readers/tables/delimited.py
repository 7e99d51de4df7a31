"""Event tables: CSV and its kin, with a header and one event a row."""

import csv
import io
from array import array
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from callshape.analyzer.core.names import counted
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.files import limits
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.tables import columns, marks
from callshape.analyzer.readers.tables.cases import Cases, Row
from callshape.analyzer.readers.tables.dates import looks_like_date

_DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grand total", "sum")
_TITLE_LINES = 30  # how far down the header may stand


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    roles: set[str]


def recognises(source: Input) -> bool:
    """Whether there is a header, and not just text whose events hold commas."""
    header = _header(source)
    lines = source.head.split("\n")[header.line : header.line + _TITLE_LINES]
    rows = [row for line in lines if any(row := _cells(line, header.delimiter))]
    # In text with tabs, events that are called `run` or `task` come again. Columns' names do not.
    again = {
        cell for row in rows if row != header.names for cell in row if header.delimiter == "\t"
    }
    roles = columns.roles_named(source, set(header.names) - again)
    if rows and rows.count(header.names) == len(rows):
        return False
    if {"trace", "event"} <= roles:
        return True
    even = bool(rows) and all(len(row) == len(header.names) > 1 for row in rows)
    return even and (bool(roles) or any(map(looks_like_date, rows[0])) or _heads(header, rows))


def _heads(header: _Header, rows: list[list[str]]) -> bool:
    """Whether a line's words never come again, while a column below it repeats as ids do."""
    unique = all(set(header.names).isdisjoint(filter(None, row)) for row in rows)
    return unique and any(len(set(column)) < len(rows) for column in zip(*rows, strict=True))


def read(source: Input) -> Iterator[Trace]:
    if not source.first_lines:
        return
    header = _header(source)
    roles = columns.choose(source, header.names, "column", header.line)
    for name in roles:
        if name and header.names.count(name) > 1:
            raise source.error(f"two columns have the name {name!r}", header.line)
    cases = Cases(source, decimal_comma=header.delimiter == ";")
    cases.add(roles, header.names, _rows(source, header, roles))
    yield from cases.traces()


def _header(source: Input) -> _Header:
    """The first of the lines that name the most roles, split the way that gives most columns."""
    found = [
        _Header(number, delimiter, names, columns.roles_named(source, names))
        for number, line in enumerate(source.head.split("\n")[:_TITLE_LINES], 1)
        for delimiter in _DELIMITERS
        if any(names := _cells(line, delimiter))
    ]
    if not found:
        return _Header(1, ",", [], set())
    most = max(len(header.roles) for header in found)
    best = [header for header in found if len(header.roles) == most]
    if not most:  # no name is known, so the widest line makes the most useful message
        return max(best, key=lambda header: len(header.names))
    return min(best, key=lambda header: (header.line, -len(header.names)))


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [clean(marks.from_cell(cell)) for cell in cells]


def _rows(source: Input, header: _Header, roles: columns.Roles) -> Iterator[Row]:
    """The rows with content, each with a cell for every column."""
    names, width = header.names, max(place for place, name in enumerate(header.names, 1) if name)
    trace, last, short = names.index(roles.trace) if roles.trace else None, None, array("Q")
    for last in _parsed(source, header):
        line, cells = last
        if len(cells) != len(names):
            if any(cells[len(names) :]):
                cause = f"the row has {len(cells)} cells, and the header {len(names)}"
                raise source.error(cause, line)
            short.extend([line] * (len(cells) < width))
            cells += [""] * (len(names) - len(cells))
        if trace is not None and cells[trace] == roles.trace:
            raise source.error("this seems to be an event; put a header above it", header.line)
        yield last
    if short:
        rows = counted(len(short), "row")
        source.notice(f"the last cells are missing in {rows}, the first on line {short[0]}")
    if last is None:
        raise source.error("the table has no rows below its header")
    if last[1][0].lower().rstrip(":") in _TOTALS and names[0] != roles.event:
        raise source.error("the last row seems to hold totals, not an event; remove it", last[0])


def _parsed(source: Input, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The rows, except blank ones, a rule below the header, and the header if it comes again."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
    lines = chain.from_iterable(io.StringIO(f"{block}\n") for block in source.blocks())
    below = islice(lines, header.line, None)
    rows = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = top = header.line + 1
    first, *others = header.names
    try:
        for row in rows:
            text = "".join(cells := [cell.strip() for cell in row])
            if "'" in text:
                cells = [marks.from_cell(cell) for cell in cells]
            repeats = cells[1:] == others and text and clean(cells[0]) == first
            if text and not repeats and not (line == top and _is_rule(text)):
                yield line, cells
            line = top + rows.line_num
    except csv.Error as error:
        raise source.error(f"a quote is misplaced or never closed ({error})", line) from error


def _is_rule(text: str) -> bool:
    """Markdown and database shells draw a line below the header."""
    return "---" in text and not text.strip("-:+")
