"""Tells the format of a file from its content. The answer names the module that reads it."""

import re

from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.sequences import abbadingo, events, mint, stamina

_MODULES = {"json": "json_input", "table": "tables.delimited"}  # the others are `sequences`
_SUFFIXES = {
    ".xes": "xes",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
}
_JSON = r'\{\s*["}]|\[[\s\[\],]*(\{\s*["}]|"|\[{9})|\[[-\d,\s\[\]]*\][^\S\n]*(\n|$)'
_SPAN_KEY = r'"(resourceSpans|resource_spans|batches|traceI[dD]|span_id)"'
_XML = r"<\?xml\b|<!--|<!DOCTYPE|<(\w+:)?log(\s*/>|\s+[\w.:]+=|>\s*<\w+[\s>/][\s\S]*</)"

# How the Python SDK's console exporter begins a span, maybe amid the program's own output.
CONSOLE_SPAN = r'\{\s*"name": ".{0,4096}?",\s*"context": \{\s*"trace_id"'


def reader_of(source: Input) -> str:
    if source.options.pattern is not None:
        return "tables.logs"
    found: str | None = source.options.input_format
    if found is None:
        found = _recognise(source)
        source.guessed = found in _SUFFIXES.values() and source.suffix not in _SUFFIXES
    return _MODULES.get(found, f"sequences.{found}")


def has_console_spans(head: str) -> bool:
    """Whether spans of the console exporter stand at the top level, and not in an array."""
    return not re.match(r"\s*\[\s*\{", head) and bool(re.search(f"(?m)^{CONSOLE_SPAN}", head))


def may_share_traces(source: Input) -> bool:
    """Whether the file may hold spans, whose traces can go on in other files."""
    return bool(re.search(_SPAN_KEY, source.head)) and reader_of(source) == _MODULES["json"]


def _is_json(head: str) -> bool:
    return bool(re.match(_JSON, head.lstrip())) or has_console_spans(head)


def _recognise(source: Input) -> str:
    head = source.head.lstrip()
    if re.match(_XML, head) or source.suffix == ".xes":  # XML declares its own encoding
        return "xes"
    _require_plain_text(source)
    if not source.first_lines:
        return "text"
    if _is_separator(source.first_lines[0]):
        return "events"
    if _is_json(head):
        return "json"
    for reader in mint, abbadingo, stamina:
        if reader.recognises(source):
            return reader.__name__.rpartition(".")[2]
    if _is_table(source):
        return "table"
    return "events" if events.recognises(source) else _SUFFIXES.get(source.suffix, "text")


def _is_separator(line: str) -> bool:
    return line.strip() == events.SEPARATOR


def _is_table(source: Input) -> bool:
    options = source.options
    if options.trace_column or options.event_column:
        return True
    if not any(delimiter in source.head for delimiter in ",;\t|"):
        return False
    from callshape.analyzer.readers.tables import delimited

    return delimited.recognises(source)


def _require_plain_text(source: Input) -> None:
    head = source.head
    if head.count("\0") > len(head) / 8:
        raise source.not_text()
    if head.lstrip().startswith("```"):
        raise source.error("it starts with a code fence; remove the lines with ```")
