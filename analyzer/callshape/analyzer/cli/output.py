"""The options of every command that ends in a report."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import click

from callshape.analyzer.core import files
from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports import formats, terminal


class Output(NamedTuple):
    format: formats.Format | Literal["text"] = "text"
    html: Path | None = None


def report_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command `output`, to pass to `emit`."""

    @click.option(
        "--format",
        "chosen",
        type=click.Choice(["text", *get_args(formats.Format)]),
        default="text",
        help="What to print: text by default.",
    )
    @click.option(
        "--html",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Also write the report as one HTML page.",
    )
    @wraps(command)
    def with_output(chosen: formats.Format, html: Path | None, **rest: Any) -> Any:
        return command(output=Output(chosen, html), **rest)

    return with_output


def emit(report: Report, output: Output, *, models: bool = False) -> int:
    """Print a report and return the exit status. `models` describes them in text output too."""
    if output.html:
        from callshape.analyzer.reports import html

        files.write(output.html, html.render(report))
    if output.format == "text":
        terminal.show(report, models=models)
    else:
        click.echo(formats.render(report, output.format).encode(), nl=False)
    return int(failing(report.findings))
