"""The steps of the pipeline as plain functions. The command line is a thin shell over these."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from callshape.analyzer.core import model_file
from callshape.analyzer.core.choices import require_choice
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.model_file import save
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.traces import Trace, View
from callshape.analyzer.readers import ReadOptions
from callshape.analyzer.sources import Source, gather, no_traces
lazy from callshape.analyzer import mining
lazy from callshape.analyzer.checking.models.comparison import compare
lazy from callshape.analyzer.checking.traces import novelty
lazy from callshape.analyzer.mining.options import MineOptions
lazy from callshape.analyzer.mining.rules.given import require_known_names
lazy from callshape.analyzer.regression.baseline import is_baseline, load_models

__all__ = ["check", "diff", "load", "mine", "models_from", "read", "save"]

Traces = str | Path | Iterable[Trace | Sequence[str]]


def read(*paths: str | Path, view: View | None = None, **options: Any) -> Source:
    """The traces in files and folders of any known format. Nothing is read until it is used."""
    if view is not None:
        require_choice("view", view, View)
    return Source(paths, view, ReadOptions(**options))


def mine(traces: Traces, options: MineOptions | None = None, **choices: Any) -> list[Model]:
    """Learn one model for each subject. The choices are the fields of `MineOptions`."""
    options = options or MineOptions.of(**choices)
    sets = gather(_stream(traces, values=options.learner == "efsm"))
    if options.learner == "efsm" and not any(each.valued for each in sets):
        warnings.warn("the traces have no values, so no guards", CallshapeWarning, stacklevel=2)
    if options.rules:
        require_known_names(options.rules, sets)
    return mining.mine_each(sets, options)


def check(
    models: Sequence[Model], traces: Traces, strict: bool = False, verdicts: bool = True
) -> Report:
    """Flag the anomalous traces, or with `strict` all that leave their model.

    Call trees are cut in the view that the models have. Without `verdicts`, one for each trace,
    it is faster and its memory does not grow with the input.
    """
    values = any(model.automaton.guarded or model.habits for model in models)
    stream = _stream(traces, values, models[0].subject.view if models else None)
    if not (report := novelty.check(models, stream, strict, verdicts)).surprising:
        raise no_traces(stream)
    return report


def diff(
    old: Sequence[Model], new: Sequence[Model], ignore: Sequence[str] = (), strict: bool = False
) -> Report:
    """What differs between two sets of models. `ignore` has patterns of names to overlook."""
    return compare(old, new, [ignore] if isinstance(ignore, str) else ignore, strict)


def load(path: str | Path) -> list[Model]:
    """The models in a model file or a baseline."""
    if Path(path).is_dir():
        return load_models(Path(path))
    return model_file.load(path)


def holds_models(path: Path) -> bool:
    if path.is_dir():
        return is_baseline(path)
    return model_file.is_model_file(path)


def models_from(source: Source, options: MineOptions | None = None) -> list[Model]:
    """The models in a model file or a baseline, or else those mined from traces."""
    if len(source.paths) > 1 or not holds_models(path := Path(source.paths[0])):
        return mine(source, options)
    if options not in (None, MineOptions()):
        message = f"{path} is mined already, so the options for mining do not apply to it"
        warnings.warn(message, CallshapeWarning, stacklevel=2)
    return load(path)


def _stream(traces: Traces, values: bool, view: View | None = None) -> Iterable[Trace]:
    if isinstance(traces, str | Path):
        traces = read(traces)
    if isinstance(traces, Source):
        options = replace(traces.options, values=values or traces.options.values)
        return replace(traces, view=traces.view or view, options=options)
    return starmap(_own_trace, enumerate(traces, 1))


def _own_trace(number: int, given: Trace | Sequence[str]) -> Trace:
    if isinstance(given, str):
        raise CallshapeError(f"a trace is a sequence of events, not the string {given[:40]!r}")
    if not isinstance(given, Trace):
        return Trace(f"trace {number}", tuple(given))
    if given.values is not None and len(given.values) != len(given.events):
        raise CallshapeError(f"{given.id} needs one mapping of values for each event")
    return given if type(given.events) is tuple else replace(given, events=tuple(given.events))
