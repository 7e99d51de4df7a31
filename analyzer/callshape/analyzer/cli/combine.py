"""`analyze combine`"""

from pathlib import Path

import click

from callshape.analyzer.cli.output import Output, emit, report_options
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.regression import baseline, shards
from callshape.analyzer.regression.check import Project


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, metavar="SHARDS...", type=click.Path(path_type=Path)
)
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the updated baseline here. Give callshape-baseline to update it in place.",
)
@click.option("--strict", is_flag=True, help="Fail on notes too.")
@report_options
def command(paths: tuple[Path, ...], folder: Path | None, strict: bool, output: Output) -> int:
    """Join the results of sharded test runs, and check them with the baseline as one run.

    A shard is a file from `pytest --callshape-shard`, a folder of those, or a baseline that was
    made from part of the suite. Run this in the project.

    \b
    Example:
      pytest tests/unit --callshape-shard=shards/unit.json
      pytest tests/system --callshape-shard=shards/system.json
      analyze combine shards
    """
    root = baseline.find_root(Path.cwd())
    project = Project(root, load_settings(root).or_strict(strict), bool(output.html))
    return emit(project.combine(shards.load(paths), folder), output)
