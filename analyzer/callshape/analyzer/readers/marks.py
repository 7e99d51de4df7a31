"""What callshape adds to the tables and XES logs that it writes, so that they read back whole."""

import re

SUBJECT = "callshape:subject"  # the function or class that a trace is about
VALUE = "value:"  # before the name of a value, lest it be taken for a time or a name
MARKS = "callshape:marks"  # any of these words:
NEGATIVE = "negative"
EMPTY = "empty"  # the row stands for a trace without events

_FORMULA = re.compile(r"'*\s*[-+=@]")


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
