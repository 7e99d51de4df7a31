"""`analyze export`."""

from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import format_of, print_data, refuse_to_overwrite
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core import files
from callshape.analyzer.core.model import named
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.reports import exports
from callshape.analyzer.sources import Source

SUFFIXES = {".json": "json", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".graphml": "graphml"}


@click.command("export")
@click.argument("paths", metavar="MODEL | BASELINE | TRACES...", nargs=-1, required=True)
@click.option(
    "--format",
    "chosen",
    type=click.Choice(list(exports.FORMATS)),
    help="What to write. If unset: as the suffix of FILE says, or json without one.",
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where to write."
)
@click.option("--only", metavar="PATTERN", help="The models with a name such as 'Cart.*'.")
@reading_options
@mining_options
def command(
    paths: tuple[str, ...],
    chosen: str | None,
    output: Path | None,
    only: str | None,
    reading: Source,
    options: MineOptions,
) -> None:
    """Write models as JSON, DOT, Mermaid or GraphML.

    \b
    Example:
      analyze export model.json --format dot -o model.dot
    """
    refuse_to_overwrite(output)
    write = exports.FORMATS[chosen or (format_of(output, SUFFIXES) if output else "json")]
    models = api.models_from(replace(reading, paths=paths), options)
    if only:
        models = named(models, only)
    text = write(models)
    if output:
        files.write(output, text)
    else:
        print_data(text)
