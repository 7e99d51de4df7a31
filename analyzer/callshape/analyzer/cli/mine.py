"""`analyze mine`."""

from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import refuse_to_overwrite
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.names import counted
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source


@click.command("mine")
@click.argument("traces", nargs=-1, required=True)
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL", help="Where to save.")
@reading_options
@mining_options
def command(traces: tuple[str, ...], output: Path, reading: Source, options: MineOptions) -> None:
    """Learn models from traces and save them in one file.

    \b
    Example:
      analyze mine traces.txt -o model.json
    """
    refuse_to_overwrite(output)
    with progress("Mining"):
        models = api.mine(replace(reading, paths=traces), options)
    api.save(models, output)
    sizes = [
        counted(len(models), "model"),
        counted(sum(model.automaton.size for model in models), "state"),
        counted(sum(len(model.rules) for model in models), "rule"),
    ]
    learned_from = counted(sum(model.traces for model in models), "trace")
    click.echo(f"Saved {', '.join(sizes)} from {learned_from}", err=True)
