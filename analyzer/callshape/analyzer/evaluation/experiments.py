"""Tables 3 to 5 of Lo, Mariani and Pezzè (ESEC/FSE 2009), for kTail and the default learner.

The paper's X11 and WebSphere models are not public. Table 3 uses the protocols of the demo apps.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from time import process_time
from typing import NamedTuple

from msgspec import Struct

from callshape.analyzer import mining
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.traces import Subject, Trace, TraceSet
from callshape.analyzer.evaluation.accuracy import measure
from callshape.analyzer.evaluation.dot import read_dot
from callshape.analyzer.evaluation.walks import Walker, random_automaton
from callshape.analyzer.mining.options import MineOptions

PROTOCOLS = Path(__file__).with_name("protocols")
SIZES = 20, 30, 40, 50
SAMPLES = 25  # sets of traces for each protocol
MODELS = 100  # of each size
COVERAGE = 2
WALKS = 500
LEARNERS = {
    "kTail": MineOptions("ktail", steering="off"),
    "kTail, approximate steering": MineOptions("ktail", steering="approximate"),
    "kTail, exact steering": MineOptions("ktail"),
    "auto, no steering": MineOptions(steering="off"),
    "auto": MineOptions(),
}


class Score(NamedTuple):
    precision: float
    recall: float
    seconds: float


class Row(Struct, frozen=True):
    name: str
    runs: int
    events: float  # in the training traces; like the scores, a mean over the runs
    scores: dict[str, Score]  # by learner


class Table(Struct, frozen=True):
    number: int
    title: str
    rows: list[Row]


class _Run(NamedTuple):
    events: int
    scores: dict[str, Score]
    steered: bool  # whether rules changed what kTail learned


def run_experiments(seed: int, repeats: int | None = None) -> list[Table]:
    """Each run has a generator of its own, so fewer repeats give the first of the same runs."""
    protocols, sizes = {}, {}
    for path in sorted(PROTOCOLS.glob("*.dot")):
        randoms = [Random(f"{seed} {path.stem} {n}") for n in range(repeats or SAMPLES)]
        protocols[path.stem] = [_run(read_dot(path), random) for random in randoms]
    for size in SIZES:
        randoms = [Random(f"{seed} {size} {n}") for n in range(repeats or MODELS)]
        sizes[f"{size} states"] = [_run(random_automaton(size, r), r) for r in randoms]
    steered = {name: [run for run in runs if run.steered] for name, runs in sizes.items()}
    tables = (
        (3, "the demo protocols, in place of the paper's, which are not public", protocols),
        (4, "random models", sizes),
        (5, "the random models on which steering changed kTail's result", steered),
    )
    return [
        Table(number, title, [_row(name, runs) for name, runs in groups.items() if runs])
        for number, title, groups in tables
    ]


def _run(truth: Automaton, random: Random) -> _Run:
    walks = Walker(truth, random).cover(COVERAGE)
    traces = TraceSet(Subject(), (Trace("", events) for events in walks))
    seed, scores, learned = random.getrandbits(32), {}, {}
    for name, options in LEARNERS.items():
        began = process_time()
        learned[options] = mining.learn(traces, options).automaton
        seconds = process_time() - began
        accuracy = measure(learned[options], truth, seed, WALKS)
        scores[name] = Score(accuracy.precision, accuracy.recall, seconds)
    steered = learned[MineOptions("ktail")] != learned[MineOptions("ktail", steering="off")]
    return _Run(sum(map(len, walks)), scores, steered)


def _row(name: str, runs: Sequence[_Run]) -> Row:
    scores = {learner: _mean(run.scores[learner] for run in runs) for learner in LEARNERS}
    return Row(name, len(runs), fmean(run.events for run in runs), scores)


def _mean(scores: Iterable[Score]) -> Score:
    return Score(*map(fmean, zip(*scores, strict=True)))
