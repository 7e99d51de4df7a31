"""Reads the folder that the tracer writes, as one Run for each test or execution."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby, pairwise
from pathlib import Path

import msgspec

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers.recording import events
from callshape.analyzer.readers.recording.index import (
    Index,
    SpanRecord,
    Stretch,
    check_version,
    damaged,
)
from callshape.tracer.storage.folder import MANIFEST, log_files
from callshape.tracer.storage.log import BROKEN, EVENTS, INDEX

PART_BYTES = 1 << 22

_PART = re.compile(r"runs-(\d+)-(\d+)")

Pieces = list[tuple[Index, Stretch]]
_Contents = tuple[list[tuple[str, Pieces]], list[SpanRecord]]
_State = tuple[tuple[str, int, int], ...]  # the name, size and time of each file


class _Manifest(msgspec.Struct):
    version: int


def is_recording(path: Path) -> bool:
    """Whether this is the folder of a recording, or one of its `parts`."""
    return ((path.parent if _is_part(path) else path) / MANIFEST).is_file()


def parts(path: Path) -> list[Path]:
    """Names, not files, for slices of a recording that hold whole Runs and can be read apart."""
    if _is_part(path) or sum(size for _, size, _ in _state(path)) < PART_BYTES:
        return [path]
    runs, _ = _shared_contents(path, _state(path))
    cuts, size = [0], 0
    for number, (_, pieces) in enumerate(runs, 1):
        size += sum(stretch.end - stretch.start for _, stretch in pieces)
        if size >= PART_BYTES or number == len(runs):
            cuts.append(number)
            size = 0
    return [path / f"runs-{a}-{b}" for a, b in pairwise(cuts)] if len(cuts) > 2 else [path]


def read(path: Path) -> Iterator[Run]:
    """The Runs in the order in which they began, and then one for each trace of spans."""
    if _is_part(path):
        runs, spans = _shared_contents(path.parent, _state(path.parent))
        first, last = map(int, path.name.split("-")[1:])
    else:
        runs, spans = _contents(path)
        first, last = 0, len(runs)
    for name, pieces in runs[first:last]:
        yield _run(name, pieces)
    if spans and last == len(runs):
        from callshape.analyzer.readers.recording.spans import span_runs

        yield from span_runs(path, spans)


def _run(name: str, pieces: Pieces) -> Run:
    run = Run(name, (), all(stretch.complete for _, stretch in pieces))
    pieces = [(index, stretch) for index, stretch in pieces if stretch.start < stretch.end]
    run.threaded = len({index for index, _ in pieces}) > 1
    run.calls = chain.from_iterable(events.calls(*piece, run) for piece in pieces)
    return run


def _is_part(path: Path) -> bool:
    return bool(_PART.fullmatch(path.name)) and not path.exists()


def _state(folder: Path) -> _State:
    stats = ((name, (folder / name).stat()) for name in log_files(str(folder)))
    return tuple((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)


@lru_cache(1)
def _shared_contents(folder: Path, state: _State) -> _Contents:
    """The parts of a recording need its whole index, so a process reads that once for them all."""
    return _contents(folder)


def _contents(folder: Path) -> _Contents:
    """Sessions that were appended to each other keep their Runs apart."""
    _check_manifest(folder / MANIFEST)
    runs, spans, seen = [], [], Counter[str]()
    for _, names in groupby(log_files(str(folder)), lambda name: re.split("[-.]", name)[:2]):
        files = [folder / name for name in names]
        broken = {file.stem for file in files if file.suffix == BROKEN}
        indexes = _indexes(files, broken)
        spans += [span for index in indexes.values() for span in index.spans]
        for name, pieces in _session(indexes, bool(broken)).items():
            seen[name] += 1
            runs.append((f"{name} #{seen[name]}" if name and seen[name] > 1 else name, pieces))
    return runs, spans


def _check_manifest(path: Path) -> None:
    if not path.is_file():
        raise CallshapeError(f"{path.parent} is not a recording: it has no {MANIFEST}")
    try:
        manifest = msgspec.json.decode(path.read_text("utf-8-sig", "replace"), type=_Manifest)
    except msgspec.DecodeError as error:
        raise damaged(path, "it does not say which version the recording has") from error
    check_version(path.parent, manifest.version)


def _session(indexes: dict[str, Index], broken: bool) -> dict[str, Pieces]:
    """What a process does before it marks a Run belongs to the Run in which it was started."""
    pieces = [(index, stretch) for index in indexes.values() for stretch in index.stretches]
    runs: dict[str, Pieces] = {}
    for index, stretch in sorted(pieces, key=lambda piece: piece[1].time):
        stretch.complete &= not broken
        if (name := stretch.run) is None:
            if stretch.start == stretch.end and stretch.complete:
                continue
            leader = indexes.get(index.about.leader or "")
            name = leader.run_at(stretch.time) if leader else None
        runs.setdefault(index.about.run if name is None else name, []).append((index, stretch))
    return runs


def _indexes(files: list[Path], broken: set[str]) -> dict[str, Index]:
    """By the name of the process. One that was stopped before its first word is left out."""
    indexes = {}
    for file in files:
        if file.suffix == EVENTS and not file.with_suffix(INDEX).exists():
            raise damaged(file.parent, f"{file.stem}{INDEX} is missing")
        if file.suffix == INDEX and (file.with_suffix(EVENTS).exists() or _is_begun(file)):
            indexes[file.stem.split("-", 2)[2]] = Index(file, file.stem in broken)
    return indexes


def _is_begun(index: Path) -> bool:
    with index.open("rb") as file:
        return any(file.read(1))
