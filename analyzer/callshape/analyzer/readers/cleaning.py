"""Names and values as callshape keeps them, however a file spells them."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from callshape.analyzer.core.traces import Value

COLOUR_CODE = r"\x1b\[[0-9;]*[mK]"
_UNSEEN = rf"{COLOUR_CODE}|[\x00\u200b\ufeff]"


def without_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


@lru_cache(maxsize=4096)
def clean(name: str) -> str:
    """One spelling for names that look the same. Control characters become visible escapes."""
    if not name.isprintable():
        words = " ".join(re.sub(_UNSEEN, "", name).split())
        name = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", _escape, words)
    return unicodedata.normalize("NFC", name.strip())


def _escape(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


class Names(dict[str, str]):
    """Cleans and interns each distinct name once."""

    def __missing__(self, name: str) -> str:
        cleaned = self[name] = sys.intern(clean(name))
        return cleaned


def number(text: str) -> int | float:
    """Whole numbers stay exact, however large. Raises ValueError."""
    try:
        return float(text) if "." in text else int(text)
    except ValueError:
        return float(text)


def plain_values(pairs: Iterable[tuple[str, Any]]) -> dict[str, Value]:
    """The values that a guard can test. Nested objects give dotted names; lists are left out."""
    values: dict[str, Value] = {}
    todo = list(pairs)
    for key, value in todo:
        if isinstance(value, dict):
            todo += [(f"{key}.{inner}", item) for inner, item in value.items()]
        elif isinstance(value, str):
            values[clean(key)] = without_surrogates(value)
        elif not isinstance(value, list):
            missing = isinstance(value, float) and not math.isfinite(value)
            values[clean(key)] = None if missing else value
    return values
