"""Abbadingo: a line `TRACES SYMBOLS`, then for each trace `LABEL LENGTH EVENT...`."""

import re
from collections.abc import Iterator
from itertools import islice

from callshape.analyzer.core.traces import Events, Trace
from callshape.analyzer.readers.files.streams import Input

_POSITIVE = {"1": True, "0": False, "-1": True}  # test sets have -1, for unknown
_HEADER = r"\s*([0-9]{1,18})\s+[0-9]+\s*"
_SAMPLE = 100  # lines
_OR_TEXT = "if this is not Abbadingo, give --input-format text"


def recognises(source: Input) -> bool:
    """Whether the counts add up, or so nearly that this is a damaged file and not plain text."""
    if not (counts := re.fullmatch(_HEADER, source.first_lines[0])):
        return False
    rows = [words for _, words in islice(source.words(), 1, 1 + _SAMPLE)]
    fitting = [words for words in rows if _fits(words)]
    if len(fitting) == len(rows) == min(int(counts[1]), _SAMPLE):
        return bool(rows)
    return len(fitting) > max(1, len(rows) / 2) and any(len(words) > 2 for words in fitting)


def read(source: Input) -> Iterator[Trace]:
    rows = source.words()
    number, header = next(rows, (1, []))
    if not (counts := re.fullmatch(_HEADER, " ".join(header))):
        raise source.error("an Abbadingo file starts with two counts", number)
    found = 0
    for number, words in rows:
        if not _fits(words):
            cause = "expected a label (1, 0 or -1), a length, and that many events"
            raise source.error(f"{cause}; {_OR_TEXT}", number)
        found += 1
        events = symbols(source, number, words[2:])
        yield Trace(f"{source.name}:{number}", events, positive=_POSITIVE[words[0]])
    if found != int(counts[1]):
        raise source.error(f"the header counts {counts[1]} traces, but {found} follow; {_OR_TEXT}")


def _fits(words: list[str]) -> bool:
    return words[0] in _POSITIVE and words[1:2] == [str(len(words) - 2)]


def symbols(source: Input, line: int, words: list[str]) -> Events:
    """The format has no quoting, so a space in a name is spelled `%20`, and `%` as `%25`."""
    return source.events([word.replace("%20", " ").replace("%25", "%") for word in words], line)


def as_symbol(name: str) -> str:
    return name.replace("%", "%25").replace(" ", "%20")
