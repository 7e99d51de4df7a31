"""Spans of any tracing system, as runs of calls.

A module for each format gives the spans, which are kept in columns. Then:

    otlp, jaeger, zipkin, console -> forest (by trace) -> table (parents by id) -> tree -> overlap
    chrome (by thread) -----------------------------> nesting (parents by time) -> tree -> overlap
"""

import re
from base64 import b64decode
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from callshape.analyzer.core.calls import Function, Outcome
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.files.streams import Input

UNKNOWN_SERVICE = "unknown_service"
NEVER = 2**80  # the end of a span that has none

Id = int | str  # 0 for none


class Span(Struct, gc=False):
    """One span on its way from a reader to the forest. Ids are as the file spells them."""

    function: Function
    start: int  # in any unit, the same within a trace
    end: int
    outcome: Outcome
    values: Values | None
    trace: str
    id: str
    parent: str | None
    server: bool = False  # if so, it lies inside another span with the same id
    replaces: Sequence[int] = ()  # earlier spans of the same file, counted from 0


@lru_cache(maxsize=2**16)
def function_of(service: str | None, operation: str | None) -> Function:
    component = clean(service or "") or UNKNOWN_SERVICE
    return Function(f"{component}: {clean(operation or '') or 'unnamed'}", "span", component)


def values_of(source: Input, attributes: dict[str, Any]) -> Values | None:
    return plain_values(attributes.items()) if source.options.values else None


def hex_id(text: str) -> str:
    """An id in lower-case hex. Some producers write base64."""
    text = text.strip()
    if text.endswith("=") and re.fullmatch(r"[\w+/-]{11}=|[\w+/-]{22}==", text, re.ASCII):
        text = b64decode(text.replace("-", "+").replace("_", "/")).hex()
    return text.lower().removeprefix("0x")


def id_of(text: str | None) -> Id:
    """What all spellings of an id have in common: its number, if it is one."""
    if not text:
        return 0
    digits = hex_id(text) if "=" in text else text
    try:
        if "_" not in digits:  # int() would drop them
            return int(digits, 16)
    except ValueError:
        pass
    return hex_id(text).lstrip("0") or 0
