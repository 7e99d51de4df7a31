"""`analyze diff`."""

import warnings
from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import Output, emit, report_options
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.errors import CallshapeWarning
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source
lazy from callshape.analyzer.regression.check import diff_baselines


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
    settings = load_settings(Path.cwd()).or_strict(strict)
    with progress("Comparing"):
        if all(path.is_dir() and api.holds_models(path) for path in (old, new)):
            report = diff_baselines(old, new, settings, illustrated=bool(output.html))
        else:
            models = _models([old, new], reading, options)
            report = api.diff(models[old], models[new], settings.ignore, settings.strict)
    return emit(report, output)


def _models(paths: list[Path], reading: Source, options: MineOptions) -> dict[Path, list[Model]]:
    """Traces get the view of the saved models that they are compared with, and guards like them."""
    saved = {path: api.load(path) for path in paths if api.holds_models(path)}
    if saved.keys() == {*paths} and options != MineOptions():
        message = "both sides are mined already, so the options for mining do not apply"
        warnings.warn(message, CallshapeWarning, stacklevel=2)
    known = [model for models in saved.values() for model in models]
    view = reading.view or next((model.subject.view for model in known), None)
    if options.learner == "auto" and any(model.automaton.guarded for model in known):
        options = replace(options, learner="efsm")
    sources = {p: replace(reading, paths=(p,), view=view) for p in paths if p not in saved}
    return saved | {path: api.mine(source, options) for path, source in sources.items()}
