"""`analyze report`, which is also what `analyze TRACES...` runs."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli import COMMANDS
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import Output, emit, refuse_to_overwrite, report_options
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.report import Report
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source


@click.command("report")
@click.argument("paths", metavar="MODEL | BASELINE | TRACES...", nargs=-1, required=True)
@click.option(
    "-o", "page", type=click.Path(dir_okay=False, path_type=Path), help="The same as --html."
)
@reading_options
@mining_options
@report_options
def command(
    paths: tuple[str, ...], page: Path | None, reading: Source, options: MineOptions, output: Output
) -> int:
    """Show models with their rules and notes, mining them first if given traces.

    \b
    Example:
      analyze report model.json -o report.html
    """
    if not Path(paths[0]).exists() and (close := get_close_matches(paths[0], COMMANDS, 1, 0.7)):
        raise click.UsageError(f"{paths[0]}: no such file; did you mean `analyze {close[0]}`?")
    refuse_to_overwrite(page)
    with progress("Mining"):
        models = api.models_from(replace(reading, paths=paths), options)
    output = output._replace(html=page or output.html)
    return emit(_about(models, paths), output, models=True)


def _about(models: Sequence[Model], paths: Sequence[str]) -> Report:
    title = paths[0] + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    notes = [finding for model in models for finding in model.findings]
    notes.sort(key=lambda note: note.kind != "suspect")
    summary = f"{counted(len(models), 'model')} with "
    summary += counted(sum(len(model.rules) for model in models), "rule")
    if traces := sum(model.traces for model in models):
        summary += f", from {counted(traces, 'trace')}"
    return Report(title, models, notes, [summary])
