"""Makes traces that are probably wrong out of traces that are right."""

import shutil
import subprocess
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Literal

from callshape.analyzer.core.guards import values_of
from callshape.analyzer.core.traces import Trace, Values

Change = Literal["shuffled", "swapped", "values"]
Steps = list[tuple[str, Values]]
TRIES = 10  # to make a trace that equals no real one
THEORIES = 60


class Negatives:
    """Never gives a trace that equals a real one, in its events and its values."""

    def __init__(self, real: Sequence[Trace], random: Random) -> None:
        self._random = random
        self._real = {_identity(_steps(trace)) for trace in real}
        self._concurrent = {pair for trace in real for pair in trace.concurrent}
        self._values: dict[str, list[Values]] = defaultdict(list)
        for trace in real:
            for event, values in _steps(trace):
                self._values[event].append(values)

    def is_real(self, trace: Trace) -> bool:
        return _identity(_steps(trace)) in self._real

    def changed(self, traces: Sequence[Trace], change: Change) -> Iterator[Trace]:
        """One negative for each trace that can be changed in this way."""
        edit = {"shuffled": self._shuffle, "swapped": self._swap, "values": self._revalue}[change]
        for trace in traces:
            for _ in range(TRIES if trace.events else 0):
                edit(steps := _steps(trace))
                if _identity(steps) not in self._real:
                    events, values = zip(*steps, strict=True)
                    yield Trace(trace.id, events, trace.subject, values=trace.values and values)
                    break

    def _shuffle(self, steps: Steps) -> None:
        self._random.shuffle(steps)

    def _swap(self, steps: Steps) -> None:
        """Two neighbouring events that differ, and never overlapped, change places."""
        pairs = enumerate(sorted(pair) for pair in pairwise(event for event, _ in steps))
        if places := [i for i, (a, b) in pairs if a != b and (a, b) not in self._concurrent]:
            place = self._random.choice(places)
            steps[place : place + 2] = steps[place + 1], steps[place]

    def _revalue(self, steps: Steps) -> None:
        """One event gets the values that it had somewhere else: real ones, in the wrong place."""
        if places := [i for i, (_, values) in enumerate(steps) if values]:
            event, _ = steps[place := self._random.choice(places)]
            steps[place] = event, self._random.choice(self._values[event])


def other_theories(seed: int) -> list[Path]:
    """Some files of Coq's standard library, or none if it is not installed."""
    if not (coqc := shutil.which("coqc")):
        return []
    where = subprocess.run([coqc, "-where"], capture_output=True, text=True).stdout.strip()
    files = sorted(Path(where, "theories").rglob("*.v")) if where else []
    return Random(seed).sample(files, min(THEORIES, len(files)))


def _steps(trace: Trace) -> Steps:
    return list(zip(trace.events, values_of(trace), strict=True))


def _identity(steps: Steps) -> Hashable:
    return tuple((event, frozenset(values.items())) for event, values in steps)
