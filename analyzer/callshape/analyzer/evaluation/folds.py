"""k-fold cross-validation (Gransden, Walkinshaw and Raman, section 4.1).

A trace counts as accepted when `check` does not flag it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer import mining
from callshape.analyzer.checking.novelty import check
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
    def value(self) -> float | None:
        return self.right / self.total if self.total else None


class Validation(Struct, frozen=True):
    sensitivity: Share  # of the held-out traces, those accepted
    specificities: dict[str, Share]  # of each kind of negative, those flagged

    @property
    def specificity(self) -> Share:
        shares = self.specificities.values()
        return Share(sum(share.right for share in shares), sum(share.total for share in shares))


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
    foreign = [trace for trace in foreign if trace.positive and not negatives.is_real(trace)]
    foreign = random.sample(foreign, min(len(foreign), len(real)))
    folds = []
    for index in range(count):
        held_out = real[index::count]
        kinds = {"given": given[index::count], "foreign": foreign[index::count]}
        kinds |= {change: list(negatives.changed(held_out, change)) for change in changes}
        training = [trace for place, trace in enumerate(real) if place % count != index]
        folds.append(Fold(training, held_out, kinds))
    return folds


def validate(folds: Iterable[Fold], options: MineOptions) -> Validation:
    flagged, tried = Counter[str | None](), Counter[str | None]()
    for fold in folds:
        models = {s.subject.name: mining.mine(s, options) for s in group(fold.training)}
        for kind, traces in [(None, fold.held_out), *fold.negatives.items()]:
            by_model = defaultdict(list)
            for trace in traces:
                by_model[trace.subject.name].append(replace(trace, positive=True))
            for name in by_model.keys() & models.keys():
                verdicts = check([models[name]], by_model[name]).verdicts or ()
                flagged[kind] += sum(verdict.flagged for verdict in verdicts)
            tried[kind] += len(traces)  # `check` lets a trace pass that has no model
    return Validation(
        Share(tried[None] - flagged[None], tried[None]),
        {kind: Share(flagged[kind], total) for kind, total in tried.items() if kind and total},
    )


def without_values(fold: Fold) -> Fold:
    """The same traces for a learner that sees only their events."""

    def bare(traces: list[Trace]) -> list[Trace]:
        return [replace(trace, values=None) for trace in traces]

    negatives = {kind: bare(traces) for kind, traces in fold.negatives.items()}
    return Fold(bare(fold.training), bare(fold.held_out), negatives)
