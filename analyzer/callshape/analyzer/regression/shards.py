"""Reads the runs that several machines made of one suite."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.regression import baseline, snapshot
from callshape.analyzer.regression.snapshot import Observation


def load(paths: Iterable[Path]) -> Observation:
    return snapshot.combine(run for path in paths for run in _runs(path))


def _runs(path: Path) -> Iterator[Observation]:
    if baseline.is_baseline(path):
        yield snapshot.observed(baseline.load(path))
    elif not path.is_dir():
        yield snapshot.load_run(path)
    elif found := sorted(filter(snapshot.is_run, path.rglob("*"))):
        yield from map(snapshot.load_run, found)
    else:
        raise CallshapeError(f"{path} holds no shards; `pytest --callshape-shard` writes one")
