"""Any text log, through a regular expression with the groups `event`, `trace` and `time`."""

import re
from collections.abc import Iterator

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.cleaning import COLOUR_CODE
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.tables.cases import Cases, Row
from callshape.analyzer.readers.tables.columns import NONE, Roles


def read(source: Input) -> Iterator[Trace]:
    pattern = _compile(source.options.pattern or "")
    timed = "time" in pattern.groupindex and source.options.time_column != NONE
    trace = "trace" if "trace" in pattern.groupindex else None
    roles = Roles("event", trace, "time" if timed else None, "date")
    groups = {number: name for name, number in pattern.groupindex.items()}
    names = [groups.get(number + 1, "") for number in range(pattern.groups)]
    cases = Cases(source, decimal_comma=False)
    cases.add(roles, names, _rows(source, pattern))
    yield from cases.traces()


def _rows(source: Input, pattern: re.Pattern[str]) -> Iterator[Row]:
    matched, missed, first_missed = 0, 0, 0
    for number, line in source.lines():
        line = re.sub(COLOUR_CODE, "", line) if "\x1b" in line else line
        if match := pattern.search(line) or pattern.search(line.strip()):
            yield number, match.groups("")
            matched += 1
        elif line.strip():
            missed, first_missed = missed + 1, first_missed or number
    if missed and not matched:
        raise source.error(f"--pattern matches none of its {missed:,} lines")
    if missed:
        source.notice(
            f"{missed:,} of {missed + matched:,} lines did not match --pattern, "
            f"the first being line {first_missed}"
        )


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        # Most other tools write (?<name>...) for Python's (?P<name>...).
        compiled = re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError) as error:
        raise CallshapeError(f"--pattern is not a regular expression: {error}") from error
    if "event" not in compiled.groupindex:
        raise CallshapeError(r"--pattern needs a group named event, such as (?P<event>\w+)")
    return compiled
