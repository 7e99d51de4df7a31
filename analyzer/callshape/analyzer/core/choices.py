"""Checks an option whose type is a `Literal`, which Python itself does not."""

from typing import get_args

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.names import joined


def require_choice(name: str, value: object, kind: object) -> None:
    if value not in get_args(kind):
        raise CallshapeError(f"{name} must be {joined(get_args(kind), 'or')}, not {value!r}")
