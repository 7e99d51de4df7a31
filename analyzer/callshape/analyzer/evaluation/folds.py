"""k-fold cross-validation (Gransden, Walkinshaw and Raman, section 4.1)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer import mining
from callshape.analyzer.checking.traces.novelty import check
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.traces import Trace, group
from callshape.analyzer.evaluation.negatives import Change, Negatives
from callshape.analyzer.mining.options import MineOptions


class Fold(Struct, frozen=True):
    training: list[Trace]
    held_out: list[Trace]
    negatives: dict[str, list[Trace]]  # by where they come from


class Share(Struct, frozen=True):
    right: int
    total: int

    @property
    def value(self) -> float:
        return self.right / self.total


class Validation(Struct, frozen=True):
    sensitivity: Share  # of the held-out traces, those accepted
    specificities: dict[str, Share]  # of each kind of negative, those flagged

    @property
    def specificity(self) -> Share:
        shares = self.specificities.values()
        return Share(sum(share.right for share in shares), sum(share.total for share in shares))

    @property
    def mean(self) -> float:
        return (self.sensitivity.value + self.specificity.value) / 2


def make_folds(
    traces: Sequence[Trace],
    count: int,
    changes: Sequence[Change],
    foreign: Sequence[Trace],
    seed: int,
) -> list[Fold]:
    """Deal out the traces. No model learns from a negative one: they are all for testing."""
    random = Random(seed)
    real = [trace for trace in traces if trace.positive]
    if len(real) < count:
        raise CallshapeError(
            f"{count} folds need {count} traces; got {counted(len(real), 'trace')}"
        )
    random.shuffle(real)
    negatives = Negatives(real, random)
    given = [trace for trace in traces if not trace.positive]
    _require_shared_subject(real, given)
    _require_shared_subject(real, foreign)
    foreign = [trace for trace in foreign if trace.positive and not negatives.is_real(trace)]
    foreign = random.sample(foreign, min(len(foreign), len(real)))
    folds = []
    for index in range(count):
        held_out = real[index::count]
        kinds = {"given": given[index::count], "foreign": foreign[index::count]}
        kinds |= {change: list(negatives.changed(held_out, change)) for change in changes}
        training = [trace for place, trace in enumerate(real) if place % count != index]
        folds.append(Fold(training, held_out, kinds))
    if not any(traces for fold in folds for traces in fold.negatives.values()):
        raise CallshapeError("no negative traces that differ from real ones; give --negatives")
    return folds


def _require_shared_subject(real: Sequence[Trace], negatives: Sequence[Trace]) -> None:
    names = {trace.subject.name for trace in negatives}
    if names and names.isdisjoint(trace.subject.name for trace in real):
        raise CallshapeError(
            f"the negative traces are about {min(names)}, and none of the others is;"
            " they need the same kind of input"
        )


def validate(folds: Iterable[Fold], options: MineOptions) -> tuple[Validation, Validation]:
    """How well `check` does, and how well it would if it flagged all that does not fit exactly."""
    tried, flagged, misfits = (Counter[str | None]() for _ in range(3))
    for fold in folds:
        models = mining.mine_each(group(fold.training), options)
        automata = {model.name: model.automaton for model in models}
        for kind, traces in [(None, fold.held_out), *fold.negatives.items()]:
            tried[kind] += len(traces)  # one that has no model passes, as it does in `check`
            modelled = [trace for trace in traces if trace.subject.name in automata]
            flagged[kind] += sum(v.flagged for v in check(models, modelled).verdicts or ())
            misfits[kind] += sum(
                not automata[t.subject.name].accepts(t.events, t.values) for t in modelled
            )
    return _validation(tried, flagged), _validation(tried, misfits)


def _validation(tried: Counter[str | None], refused: Counter[str | None]) -> Validation:
    return Validation(
        Share(tried[None] - refused[None], tried[None]),
        {kind: Share(refused[kind], total) for kind, total in tried.items() if kind and total},
    )


def without_values(fold: Fold) -> Fold:
    """The same traces for a learner that sees only their events."""

    def bare(traces: list[Trace]) -> list[Trace]:
        return [replace(trace, values=None) for trace in traces]

    negatives = {kind: bare(traces) for kind, traces in fold.negatives.items()}
    return Fold(bare(fold.training), bare(fold.held_out), negatives)
