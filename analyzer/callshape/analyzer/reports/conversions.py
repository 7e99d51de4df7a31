"""Traces written out: as a summary for people, and in the forms that other tools read.

What is written here reads back as the same traces. Where a form cannot hold something, the
writer says so.
"""

import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Any

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.names import counted, shorten
from callshape.analyzer.core.traces import Events, Subject, Trace, TraceSet, Value, Values
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.sequences import text
from callshape.analyzer.readers.sequences.abbadingo import as_symbol
from callshape.analyzer.readers.sequences.events import SAME_MOMENT, SEPARATOR
from callshape.analyzer.readers.tables import marks

_SHOWN = 10  # distinct traces of each subject in a summary
_WIDTH = 24  # events of each
_WORD = r"(?!<(\S*log|[!?]))[\w</][^\s,;|]*"


def summary(sets: Sequence[TraceSet]) -> Iterator[str]:
    for index, traces in enumerate(sets):
        counts = [(count, events, "") for events, count in traces.counts.items()]
        counts += [(count, events, "negative: ") for events, count in traces.negatives.items()]
        names = {event for _, events, _ in counts for event in events}
        labels = shorten(names) if traces.subject.view else {name: name for name in names}
        title = "" if traces.subject == Subject() else f"{clean(traces.subject.name)}: "
        yield "\n" * bool(index) + title + _totals(traces, len(names)) + "\n"
        separator = ", " if any(" " in label for label in labels.values()) else " "
        for count, events, mark in sorted(counts, key=lambda row: -row[0])[:_SHOWN]:
            yield f"{count:>9,}  {mark}{_spell(events, labels, separator)}\n"
        if len(counts) > _SHOWN:
            yield f"{'':9}  and {len(counts) - _SHOWN:,} more; --format text lists every trace\n"


def _totals(traces: TraceSet, names: int) -> str:
    counts = [*traces.counts.items(), *traces.negatives.items()]
    negative = sum(traces.negatives.values())
    kinds = f"{len(counts):,} distinct" + f", {negative:,} negative" * bool(negative)
    events = counted(sum(len(events) * count for events, count in counts), "event")
    total = counted(traces.total + negative, "trace")
    return f"{total} ({kinds}), {events}, {counted(names, 'name')}"


def _spell(events: Events, labels: dict[str, str], separator: str) -> str:
    words = [clean(labels[event]) for event in events[:_WIDTH]]
    rest = [f"... ({len(events):,} events)"] * (len(events) > _WIDTH)
    return separator.join(words + rest) or "(nothing)"


def as_json(traces: Sequence[Trace]) -> Iterator[str]:
    yield '{"traces": ['
    for index, trace in enumerate(traces):
        record: dict[str, Any] = {"id": trace.id, "events": trace.events}
        if trace.subject != Subject():
            record["subject"] = trace.subject.name
        if not trace.positive:
            record["positive"] = False
        if trace.values is not None:
            record["values"] = trace.values
        if trace.concurrent:
            record["concurrent"] = sorted(trace.concurrent)
        yield "," * bool(index) + "\n" + json.dumps(record, ensure_ascii=False)
    yield "\n]}\n"


def as_text(traces: Sequence[Trace]) -> Iterator[str]:
    """One trace a line where that is safe, and otherwise one event a line."""
    _note_losses(traces, "text")
    names = _names(traces)
    if not all(trace.positive for trace in traces):
        return _with_signs(traces)
    if all(trace.events for trace in traces) and _fits_on_lines(traces, names):
        return (" ".join(trace.events) + "\n" for trace in traces)
    return _event_lines(traces, names)


def _fits_on_lines(traces: Sequence[Trace], names: set[str]) -> bool:
    """Whether no name would be split, and the file could pass for no other format."""
    if text.other_reading([" ".join(trace.events) for trace in traces[: text.SAMPLE]]):
        return False
    first = traces[0].events
    like_header = first[0].lower() == "types" or (len(first) == 2 and "".join(first).isdigit())
    return not like_header and all(re.fullmatch(_WORD, name) for name in names)


def _with_signs(traces: Sequence[Trace]) -> Iterator[str]:
    for trace in traces:
        yield " ".join(["+" if trace.positive else "-", *_symbols(trace)]) + "\n"


def _event_lines(traces: Sequence[Trace], names: set[str]) -> Iterator[str]:
    if reserved := names & {SEPARATOR, SAME_MOMENT}:
        raise CallshapeError(f"text cannot hold the event {min(reserved)!r}; use --format csv")
    yield f"{SEPARATOR}\n"
    for trace in traces:
        yield "".join(f"{clean(line)}\n" for line in (*trace.events, SEPARATOR))


def as_abbadingo(traces: Sequence[Trace]) -> Iterator[str]:
    _note_losses(traces, "Abbadingo")
    yield f"{len(traces)} {len(_names(traces))}\n"
    for trace in traces:
        yield " ".join([f"{trace.positive:d} {len(trace.events)}", *_symbols(trace)]) + "\n"


def _symbols(trace: Trace) -> Iterable[str]:
    return (as_symbol(clean(event)) for event in trace.events)


def as_csv(traces: Sequence[Trace]) -> Iterator[str]:
    _note_losses(traces, "CSV", keeps_details=True)
    used = _used_details(traces)
    keys = list({key: None for trace in traces for _, values in _steps(trace) for key in values})
    yield _row(["case:concept:name", "concept:name", *used, *map(marks.value_key, keys)])
    for case, trace in _cases(traces):
        details = [_details(trace).get(key, "") for key in used]
        for event, values in _steps(trace) if trace.events else [("", {})]:
            yield _row([case, event, *details, *(values.get(key) for key in keys)])


def _row(cells: Iterable[Value]) -> str:
    # All text is quoted, since some spreadsheets also split at semicolons.
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(marks.as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def as_xes(traces: Sequence[Trace]) -> Iterator[str]:
    _note_losses(traces, "XES", keeps_details=True)
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<log xes.version="1849-2016" xmlns="http://www.xes-standard.org/">\n'
        '  <extension name="Concept" prefix="concept"'
        ' uri="http://www.xes-standard.org/concept.xesext"/>\n'
    )
    for case, trace in _cases(traces):
        yield f"  <trace>\n    {_attributes({'concept:name': case, **_details(trace)})}\n"
        for event, values in _steps(trace):
            named = {marks.value_key(key): value for key, value in values.items()}
            yield f"    <event>{_attributes({'concept:name': event, **named})}</event>\n"
        yield "  </trace>\n"
    yield "</log>\n"


def _attributes(values: Values) -> str:
    return "".join(_attribute(key, value) for key, value in values.items() if value is not None)


def _attribute(key: str, value: Value) -> str:
    tag = {bool: "boolean", int: "int", float: "float", str: "string"}[type(value)]
    text = value if isinstance(value, str) else json.dumps(value)
    return f'<{tag} key="{_xml(key)}" value="{_xml(text)}"/>'


def _xml(text: str) -> str:
    kept = re.sub(r"[\t\n\r]", lambda match: f"&#{ord(match[0])};", escape(text))
    return re.sub("[\0-\x1f\ufffe\uffff]", "\ufffd", kept)  # XML has no way to write these


def _names(traces: Sequence[Trace]) -> set[str]:
    return {event for trace in traces for event in trace.events}


def _steps(trace: Trace) -> Iterable[tuple[str, Values]]:
    return zip(trace.events, trace.values or [{}] * len(trace.events), strict=True)


def _cases(traces: Sequence[Trace]) -> Iterator[tuple[str, Trace]]:
    """Each trace with an id of its own: one test makes many traces, which must stay apart."""
    taken: set[str] = set()
    copies: Counter[str] = Counter()
    for trace in traces:
        case = name = clean(trace.id)
        while case in taken or not case:
            copies[name] += 1
            case = f"{name}#{copies[name] + 1}"
        taken.add(case)
        yield case, trace


def _details(trace: Trace) -> dict[str, str]:
    words = [marks.NEGATIVE] * (not trace.positive) + [marks.EMPTY] * (not trace.events)
    subject = "" if trace.subject == Subject() else trace.subject.name
    details = {marks.SUBJECT: subject, marks.MARKS: " ".join(words)}
    return {key: text for key, text in details.items() if text}


def _used_details(traces: Sequence[Trace]) -> list[str]:
    return sorted({key for trace in traces for key in _details(trace)})


def _note_losses(traces: Sequence[Trace], form: str, keeps_details: bool = False) -> None:
    lost = ["which events overlapped in time"] * any(trace.concurrent for trace in traces)
    if not keeps_details:
        subjects = len({trace.subject.name for trace in traces})
        lost += [f"which of the {subjects:,} subjects a trace is about"] * (subjects > 1)
        lost += ["values"] * any(trace.values for trace in traces)
    if lost:
        message = f"{form} does not keep {', nor '.join(lost)}; --format json does"
        warnings.warn(message, CallshapeWarning, stacklevel=2)


WRITERS: dict[str, Callable[[Sequence[Trace]], Iterator[str]]] = {
    "json": as_json,
    "text": as_text,
    "abbadingo": as_abbadingo,
    "csv": as_csv,
    "xes": as_xes,
}
