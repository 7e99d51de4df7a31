"""What callshape adds to the tables and XES logs that it writes, so that they read back whole."""

import re
from collections.abc import Collection, Mapping

from callshape.analyzer.core.traces import Subject, Value
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.tables.columns import role_of

SUBJECT = "callshape:subject"  # the function or class that a trace is about
VALUE = "value:"  # before the name of a value that would be taken for a time or an event
MARKS = "callshape:marks"  # any of these words:
NEGATIVE = "negative"
EMPTY = "empty"  # the row stands for a trace without events

_NO_SUBJECT = Subject()
_FORMULA = re.compile(r"'*\s*[-+=@]")


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def value_key(key: str) -> str:
    """The column or attribute for a value."""
    return VALUE + key if role_of(key) or key.startswith((VALUE, "callshape:")) or not key else key


def details(fields: Mapping[str, Value]) -> tuple[Subject, bool]:
    """A trace's subject, and whether it is positive."""
    subject = clean(str(fields.get(SUBJECT) or ""))
    return Subject(subject) if subject else _NO_SUBJECT, NEGATIVE not in str(fields.get(MARKS))


def values(fields: Mapping[str, Value], used: Collection[str | None]) -> dict[str, Value]:
    """The fields of an event that have no other use."""
    return {
        key.removeprefix(VALUE): value
        for key, value in fields.items()
        if key and key not in used and key not in (SUBJECT, MARKS)
    }
