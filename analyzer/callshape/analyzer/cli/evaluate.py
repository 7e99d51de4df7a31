"""`analyze evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click
from click.core import ParameterSource
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import print_data
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.model_file import is_model_file
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.evaluation import accuracy
from callshape.analyzer.evaluation.experiments import run_experiments
from callshape.analyzer.evaluation.folds import Validation, make_folds, validate, without_values
from callshape.analyzer.evaluation.negatives import Change, other_theories
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.readers import find_inputs
from callshape.analyzer.reports import evaluation
from callshape.analyzer.reports.terminal import progress
from callshape.analyzer.sources import Source, no_traces

_FOLD_OPTIONS = {"folds", "negatives", "foreign", "generate"}


@click.command("evaluate")
@click.argument("traces", nargs=-1)
@click.option("--reference", type=Path, metavar="FILE", help="The true automaton: DOT or a model.")
@click.option("--folds", type=click.IntRange(min=2), default=5, metavar="K", help="5 if unset.")
@click.option("--negatives", multiple=True, metavar="PATH", help="Traces that are wrong.")
@click.option("--foreign", multiple=True, metavar="PATH", help="Sample negatives from these.")
@click.option(
    "--generate",
    multiple=True,
    type=click.Choice(get_args(Change)),
    help="Make negatives of this kind; repeatable.",
)
@click.option("--paper", is_flag=True, help="Repeat Tables 3 to 5 of the steering paper.")
@click.option("--repeats", type=click.IntRange(min=1), metavar="N", help="Runs per row of those.")
@click.option("--seed", type=int, default=1, metavar="N", help="1 if unset.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@mining_options
@reading_options
def command(
    traces: tuple[str, ...],
    reference: Path | None,
    folds: int,
    negatives: tuple[str, ...],
    foreign: tuple[str, ...],
    generate: tuple[Change, ...],
    paper: bool,
    repeats: int | None,
    seed: int,
    form: str,
    options: MineOptions,
    reading: Source,
) -> None:
    """Measure how true learned models are.

    Given traces, it cross-validates: sensitivity is the share of held-out traces that pass,
    and specificity the share of negative ones that are flagged. With --reference it takes
    traces or a model, and gives precision and recall.

    \b
    Example:
      analyze evaluate traces.txt
      analyze evaluate model.json --reference specification.dot
      analyze evaluate --paper --repeats 10
    """
    _require_one_job(traces)
    source, json = replace(reading, paths=traces), form == "json"
    with progress("Evaluating"):
        if paper:
            text = evaluation.experiments(run_experiments(seed, repeats), seed, json)
        elif reference:
            models = api.models_from(source, options)
            text = evaluation.accuracies(models, accuracy.against(models, reference, seed), json)
        else:
            results = _cross_validate(source, options, folds, negatives, foreign, generate, seed)
            text = evaluation.validations(results, folds, json)
    print_data(text)


def _given() -> dict[str, str]:
    """The parameters on the command line: their names, and how each is written there."""
    context = click.get_current_context()
    return {
        parameter.name: parameter.opts[-1]
        for parameter in context.command.params
        if parameter.name
        and context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
        and context.params[parameter.name] != ()  # click 8.1 counts no arguments as given
    }


def _require_one_job(traces: Sequence[str]) -> None:
    given = _given()
    if "paper" in given:
        if extra := given.keys() - {"paper", "repeats", "seed", "form"}:
            raise click.UsageError(f"--paper takes no {given[min(extra)]}")
    elif not traces:
        raise click.UsageError("give some traces, a model and --reference, or --paper")
    elif "repeats" in given:
        raise click.UsageError("--repeats goes with --paper")
    elif "reference" in given:
        if extra := given.keys() & _FOLD_OPTIONS:
            raise click.UsageError(f"--reference takes no {given[min(extra)]}")
    elif is_model_file(Path(traces[0])):
        raise click.UsageError("a model needs --reference; cross-validation needs traces")


def _cross_validate(
    source: Source,
    options: MineOptions,
    count: int,
    negatives: Sequence[str],
    foreign: Sequence[str | Path],
    changes: Sequence[Change],
    seed: int,
) -> dict[str, Validation]:
    proofs = all(part.suffix == ".v" for part in find_inputs(source.paths))
    if proofs and options.learner == "auto" and "learner" not in _given():
        options = replace(options, learner="efsm")
    source = replace(source, options=replace(source.options, values=options.learner == "efsm"))
    traces = _read(source, source.paths)
    traces += [replace(trace, positive=False) for trace in _read(source, negatives)]
    given = not all(trace.positive for trace in traces)
    if proofs and not (changes or given):
        changes, foreign = ["shuffled"], foreign or other_theories(seed)
    elif not (changes or given or foreign):
        changes = get_args(Change)
    folds = make_folds(traces, count, changes, _read(source, foreign), seed)
    results = dict(zip((options.learner, "exact fit"), validate(folds, options), strict=True))
    if options.learner == "efsm":
        results["without guards"], _ = validate(map(without_values, folds), options)
    return results


def _read(source: Source, paths: Sequence[str | Path]) -> list[Trace]:
    if not paths:
        return []
    if not (traces := list(source := replace(source, paths=tuple(paths)))):
        raise no_traces(source)
    return traces
