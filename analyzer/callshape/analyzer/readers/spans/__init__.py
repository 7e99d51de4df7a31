"""Spans of any tracing system. A module for each format gives them; `trees` makes runs of them."""

import re
from base64 import b64decode
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from msgspec import Struct

from callshape.analyzer.core.calls import Function, Outcome
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.streams import Input

UNKNOWN_SERVICE = "unknown_service"
NEVER = 2**80  # the end of a span that has none


class Span(Struct, eq=False):
    function: Function
    start: int  # in any unit, the same within a trace
    end: int
    outcome: Outcome = "returned"
    values: Values | None = None
    trace: str = ""
    id: str = ""
    parent: str = ""
    server: bool = False  # if so, it lies inside another span with the same id
    children: list["Span"] = []


@lru_cache(maxsize=2**16)
def function_of(service: str | None, operation: str | None) -> Function:
    component = clean(service or "") or UNKNOWN_SERVICE
    return Function(f"{component}: {clean(operation or '') or 'unnamed'}", "span", component)


def values_of(source: Input, attributes: Iterable[tuple[str, Any]]) -> Values | None:
    return plain_values(attributes) if source.options.values else None


@lru_cache(maxsize=1024)  # so that spans share the ids of their traces and parents
def hex_id(text: str | None) -> str:
    """An id in lower-case hex, or nothing for all zeros. Some producers write base64."""
    text = (text or "").strip()
    if re.fullmatch(r"[A-Za-z0-9+/_-]{11}=|[A-Za-z0-9+/_-]{22}==", text):
        text = b64decode(text.replace("-", "+").replace("_", "/")).hex()
    text = text.lower().removeprefix("0x")
    return text if text.strip("0") else ""
