"""Numbers and truth values in cells. A column is read one way, by what all of its cells show."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from callshape.analyzer.core.traces import Value
from callshape.analyzer.readers.cleaning import number

_MISSING = re.compile(r"(?i)|-|n/?a|nan|null|none|[-+]?inf(inity)?|#[\w/]+[!?]?")
_PLAIN = re.compile(r"[-+]?((0|[1-9]\d{0,300})(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?")  # 007 is a code
_POINT = re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3}){1,99}(\.\d+)?")  # 1,234.5
_COMMA = re.compile(r"[-+]?(\d{1,300}|[1-9]\d{0,2}([. ']\d{3}){1,99})(,\d+([eE][-+]?\d{1,3})?)?")
_AMOUNT = re.compile(r"[$€£¥]? ?[-+]?\d[\d,]*(\.\d+)? ?([$€£¥%]|[A-Za-z]{1,3})?")
_TRUTHS = {"true": True, "false": False}


def plain_numbers(cells: Iterable[str], decimal_comma: bool) -> Iterator[str] | None:
    """Each cell as Python would spell it, if all are numbers. They are read several times.

    `1,234` can be read two ways. Where no cell settles that, `decimal_comma` does.
    """
    if all(map(_PLAIN.fullmatch, cells)):
        return iter(cells)
    point = all(_PLAIN.fullmatch(text) or _POINT.fullmatch(text) for text in map(_ascii, cells))
    comma = (decimal_comma or not point) and all(map(_COMMA.fullmatch, map(_ascii, cells)))
    if comma and any("," in text for text in map(_ascii, cells)):
        return (_ungrouped(text, ".").replace(",", ".") for text in map(_ascii, cells))
    return (_ungrouped(text, ",") for text in map(_ascii, cells)) if point else None


def _ascii(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-")


def _ungrouped(text: str, separator: str) -> str:
    return text.replace(separator, "").replace(" ", "").replace("'", "")


def give_types(rows: Iterable[dict[str, Value]], decimal_comma: bool) -> dict[str, str]:
    """Turn the text of the rows into values, in place. An empty cell holds no value.

    Returns the columns that look like numbers but hold text, each with such a cell.
    """
    spoiled = {}
    columns: dict[str, list[dict[str, Value]]] = defaultdict(list)
    for row in rows:
        for key in list(row):
            if row[key]:
                columns[key].append(row)
            else:
                del row[key]
    for key, filled in columns.items():
        cells = [str(row[key]) for row in filled]
        meanings = _meanings(cells, decimal_comma)
        for row, cell in zip(filled, cells, strict=True):
            row[key] = meanings[cell]
        if cause := _spoiler(meanings):
            spoiled[key] = cause
    return spoiled


def _spoiler(meanings: dict[str, Value]) -> str | None:
    texts = [text for text in meanings.values() if isinstance(text, str)]
    if not texts or sum(bool(_AMOUNT.fullmatch(cell)) for cell in meanings) <= len(meanings) / 2:
        return None
    odd = (text for text in texts if not (_PLAIN.fullmatch(text) or _MISSING.fullmatch(text)))
    return min((text for text in odd if not text.isdigit()), default=None)


def _meanings(cells: list[str], decimal_comma: bool) -> dict[str, Value]:
    """They stay in the order of the rows: going through millions at random is much slower."""
    meanings: dict[str, Value] = dict(zip(cells, cells, strict=True))
    missing: dict[str, Value] = dict.fromkeys(filter(_MISSING.fullmatch, meanings))
    given = [cell for cell in meanings if cell not in missing]
    if given and all(cell.lower() in _TRUTHS for cell in given):
        return missing | {cell: _TRUTHS[cell.lower()] for cell in given}
    # A few words among numbers, such as `unknown`, do not make text of the numbers.
    numeric = [cell for cell in given if cell.isdigit() or plain_numbers([cell], decimal_comma)]
    if len(numeric) > len(given) / 2 and (numbers := plain_numbers(numeric, decimal_comma)):
        meanings |= missing
        meanings |= zip(numeric, map(_finite, numbers), strict=True)
    return meanings


def _finite(text: str) -> Value:
    value = number(text)
    return value if isinstance(value, int) or math.isfinite(value) else None
