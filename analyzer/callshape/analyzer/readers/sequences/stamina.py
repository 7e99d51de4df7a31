"""STAMINA: one trace a line, after `+` (positive), `-` (negative) or `?` (unknown)."""

from collections.abc import Iterator

from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.sequences.abbadingo import symbols

_POSITIVE = {"+": True, "-": False, "?": True}


def recognises(source: Input) -> bool:
    labels = [line.split(maxsplit=1)[0] for line in source.first_lines]
    return sum(label in _POSITIVE for label in labels) > 0.8 * len(labels)


def read(source: Input) -> Iterator[Trace]:
    for number, (label, *words) in source.words():
        if label not in _POSITIVE:
            cause = "expected +, - or ? first; if this is not STAMINA, give --input-format text"
            raise source.error(cause, number)
        yield Trace(
            f"{source.name}:{number}", symbols(source, number, words), positive=_POSITIVE[label]
        )
