"""Learns a model from a set of traces: first rules, then an automaton that they steer."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module

from msgspec.structs import replace

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.core.workers import spread
from callshape.analyzer.mining import examples, ktail, spurious
from callshape.analyzer.mining.monitor import MONITORS, Monitor
from callshape.analyzer.mining.options import SUPPORT, MineOptions
from callshape.analyzer.mining.parameters import common_parameters
from callshape.analyzer.mining.rules import with_grown_rules
from callshape.analyzer.mining.rules.pairs import PairRules
from callshape.analyzer.mining.tolerance import calibrate
lazy from callshape.analyzer.mining.guards.habits import learn_habits
lazy from callshape.analyzer.mining.rules.given import rules_for

_LEARNERS = {"auto": "evidence.learner", "efsm": "guards.efsm"}  # imported when they are used
_DEFAULTS = MineOptions()


def learn(traces: TraceSet, options: MineOptions = _DEFAULTS) -> Model:
    """A model with its automaton and rules, and nothing that only reports or `check` need."""
    model, _ = _learn(traces, _rules(traces, options), options)
    return model


def mine_each(sets: Sequence[TraceSet], options: MineOptions) -> list[Model]:
    seconds = [0.0005 + sum(map(len, traces.counts)) / 1e6 for traces in sets]
    return list(spread(partial(mine, options=options), sets, seconds))


def mine(traces: TraceSet, options: MineOptions) -> Model:
    """A whole model, with examples and notes on its training traces."""
    pairs = PairRules(traces, options.pair_support)
    model, steered = _learn(traces, _rules(traces, options, pairs), options)
    notes = [*spurious.suspects(model, pairs)]
    if steered:
        notes += spurious.kept_out(model, traces, options.k)
    if options.learner == "efsm":
        model = replace(model, habits=learn_habits(traces, model.automaton))
    return replace(
        model,
        examples=examples.choose(traces, model.automaton),
        findings=tuple(notes),
        tolerance=calibrate(traces, model.automaton),
        parameters=common_parameters(model.automaton, traces),
    )


def _rules(
    traces: TraceSet, options: MineOptions, pairs: PairRules | None = None
) -> Sequence[Rule]:
    if options.rules is not None:
        return rules_for(traces, options.rules)
    holding = (pairs or PairRules(traces, options.pair_support)).holding()
    support = SUPPORT if options.support is None else options.support
    return with_grown_rules(holding, traces, support, 1.0, options.max_rule_length)


def _learn(traces: TraceSet, rules: Sequence[Rule], options: MineOptions) -> tuple[Model, bool]:
    """The model, and whether steering may have kept anything out of it."""
    if not traces.counts:
        raise CallshapeError(f"{traces.subject.name}: there are only negative traces")
    if options.steering == "approximate" and any(len(r.pre + r.post) > 2 for r in rules):
        raise CallshapeError("the approximate check knows only rules of length 2")
    steered = options.steering != "off"
    if options.learner == "ktail":
        monitor = MONITORS[options.steering](rules) if steered else Monitor(())
        automaton, steered = ktail.learn(traces, options.k, monitor)
    else:
        learner = import_module(f"{__name__}.{_LEARNERS[options.learner]}")
        automaton, rules = learner.learn(traces, rules, options)
    concurrent = tuple(sorted(traces.concurrent))
    model = Model(traces.subject, automaton, tuple(rules), traces.total)
    # Tests each do something else, while span traces are samples that stand in for each other.
    lacking = traces.gaps or 2 * traces.partial > traces.total
    return replace(model, concurrent=concurrent, partial=lacking), steered
