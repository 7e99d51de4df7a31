"""`analyze diff`."""

from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.checking.comparison import compare
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import Output, emit, report_options
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.model_file import is_model_file
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source


@click.command("diff")
@click.argument("old", type=Path)
@click.argument("new", type=Path)
@click.option("--strict", is_flag=True, help="Fail on notes too.")
@reading_options
@mining_options
@report_options
def command(
    old: Path, new: Path, strict: bool, reading: Source, options: MineOptions, output: Output
) -> int:
    """Say how behaviour differs between two models, baselines, recordings or trace files.

    \b
    Example:
      analyze diff run-before run-after --html changes.html
    """
    settings = load_settings(Path.cwd())
    with progress("Comparing"):
        models = _models([old, new], reading, options)
        report = compare(models[old], models[new], settings.ignore, strict or settings.strict)
    return emit(report, output)


def _models(paths: list[Path], reading: Source, options: MineOptions) -> dict[Path, list[Model]]:
    """Saved models go first, so that a recording is cut in the view that they have."""
    models = {}
    for path in sorted(dict.fromkeys(paths), key=lambda path: not is_model_file(path)):
        models[path] = api.models_from(replace(reading, paths=(path,)), options)
        reading = replace(reading, view=reading.view or models[path][0].subject.view)
    return models
