"""One event a line, with `--` between traces, as Synoptic and Texada read."""

import re
from collections.abc import Iterator

from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.files.streams import Input

SEPARATOR = "--"
SAME_MOMENT = ".."  # Texada puts it between sets of events that hold at once


def recognises(source: Input) -> bool:
    # The first trace may be of any length, so the head is not enough.
    return any(
        SEPARATOR in block and re.search(r"(?m)^[^\S\n]*--[^\S\n]*$", block)
        for block in source.blocks()
    )


def read(source: Input) -> Iterator[Trace]:
    events: list[str] = []
    first, separated = 0, False
    for number, line in source.lines():
        name = source.names[line]
        if name == SEPARATOR:
            if events or separated:
                yield Trace(f"{source.name}:{first or number}", tuple(events))
            events, first, separated = [], 0, True
        elif name == SAME_MOMENT:
            raise source.error("`..` marks simultaneous events, which a trace cannot hold", number)
        elif name:
            events.append(name)
            first = first or number
    if events:
        yield Trace(f"{source.name}:{first}", tuple(events))
