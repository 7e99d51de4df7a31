"""The options of every command that reads traces."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from callshape.analyzer.core.traces import View
from callshape.analyzer.readers import ReadOptions
from callshape.analyzer.sources import Source


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command `reading`: a Source with the options, whose paths are still to be set."""

    @click.option("--view", type=click.Choice(get_args(View)), help="How to cut call trees.")
    @click.option("--pattern", metavar="REGEX", help="Read a text log: groups `event`, `trace`.")
    @wraps(command)
    def with_reading(view: View | None, pattern: str | None, **rest: Any) -> Any:
        return command(reading=Source((), view, ReadOptions(pattern)), **rest)

    return with_reading
