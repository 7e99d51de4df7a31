"""`analyze check`."""

from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli.output import Output, emit, report_options
from callshape.analyzer.cli.reading import reading_options, scheduler_option
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source


@click.command("check")
@click.argument("model", type=Path)
@click.argument("traces", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Flag every trace that leaves its model.")
@scheduler_option
@reading_options
@report_options
def command(
    model: Path, traces: tuple[str, ...], strict: bool, reading: Source, output: Output
) -> int:
    """Flag the traces that leave a model, and say why.

    \b
    Example:
      analyze check model.json new-traces.txt
    """
    with progress("Checking"):
        source = replace(reading, paths=traces)
        report = api.check(api.load(model), source, strict, verdicts=output.format == "json")
    return emit(report, output)
