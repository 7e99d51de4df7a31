"""Turns files into traces or call trees, whatever their format."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.traces import Trace


class ReadOptions(Struct, frozen=True):
    pattern: str | None = None  # for text logs: a regular expression with `event` and `trace`
    values: bool = False  # whether the values of events are wanted


def find_inputs(paths: Iterable[str | Path]) -> list[Path]:
    """The parts that can be read independently of each other, in a fixed order."""
    return [Path(path) for path in paths]


def read_input(path: Path, options: ReadOptions) -> Iterator[Trace | Run]:
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if events := tuple(map(sys.intern, line.split())):
                yield Trace(f"{path}:{number}", events)
