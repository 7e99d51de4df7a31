"""The options of every command that reads traces."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from callshape.analyzer.core.traces import View
from callshape.analyzer.core.workers import on_cluster
from callshape.analyzer.readers.options import DateOrder, InputFormat, ReadOptions
from callshape.analyzer.sources import Source


def _choice(name: str, choices: Any, text: str) -> Any:
    kind = click.Choice(get_args(choices), case_sensitive=False)
    return click.option(name, type=kind, help=text)


_OPTIONS = [
    _choice("--view", View, "How to cut call trees into traces.  [default: calls]"),
    click.option("--pattern", metavar="REGEX", help="Read a text log: groups `event`, `trace`."),
    _choice("--input-format", InputFormat, "The format, where it cannot be recognised."),
    click.option("--trace-column", metavar="NAME", help="What tells traces apart, or `none`."),
    click.option("--event-column", metavar="NAME", help="What names an event."),
    click.option("--time-column", metavar="NAME", help="What orders events, or `none`."),
    _choice("--date-order", DateOrder, "How to read a date such as 01/02/03."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not UTF-8."),
]


def _join_cluster(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address:
        context.with_resource(on_cluster(address))


scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_join_cluster,
    help="Spread the work over this Dask cluster.",
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command `reading`: a Source with the options, whose paths are still to be set."""

    @wraps(command)
    def with_reading(view: View | None, **rest: Any) -> Any:
        given = {name: rest.pop(name) for name in ReadOptions.__struct_fields__ if name != "values"}
        options = ReadOptions(**{name: value for name, value in given.items() if value is not None})
        return command(reading=Source((), view, options), **rest)

    for option in reversed(_OPTIONS):
        option(with_reading)
    return with_reading
