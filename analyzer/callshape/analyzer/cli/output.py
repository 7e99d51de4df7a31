"""The options of every command that ends in a report."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import click

from callshape.analyzer.core import files
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.names import printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports import formats, terminal
lazy from callshape.analyzer.reports import html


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
        refuse_to_overwrite(html)
        return command(output=Output(chosen, html), **rest)

    return with_output


def emit(report: Report, output: Output, *, models: bool = False) -> int:
    """Print a report and return the exit status. `models` describes them in text output too."""
    if output.html:
        files.write(output.html, html.render(report))
    if output.format == "text":
        terminal.show(report, models=models)
    else:
        print_data(formats.render(report, output.format))
    if output.html:
        click.echo(f"Wrote {printable(str(output.html))}", err=True)
    return int(failing(report.findings))


def print_data(text: str) -> None:
    """Print what a program will read: as UTF-8, whatever the terminal uses."""
    click.echo(text.encode(), nl=False)


def format_of(output: Path, suffixes: Mapping[str, str]) -> str:
    if output.suffix.lower() not in suffixes:
        raise click.UsageError(f"give --format, or end the name in one of {', '.join(suffixes)}")
    return suffixes[output.suffix.lower()]


def refuse_to_overwrite(output: Path | None) -> None:
    """Stop before `output` replaces a file that the command was given to read."""
    if not output or not output.is_file():
        return
    context = click.get_current_context()
    arguments = (p.name for p in context.command.params if isinstance(p, click.Argument))
    for value in (context.params[name] for name in arguments if name):
        for path in map(Path, value if isinstance(value, tuple) else [value]):
            if path.exists() and path.samefile(output):
                raise CallshapeError(f"{output} is an input, so it cannot be the output too")
