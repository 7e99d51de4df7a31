"""XES (IEEE 1849), the XML form of event logs. Events keep the order of the document."""

from collections.abc import Callable, Iterator
from xml.parsers import expat

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.traces import Trace, Value, Values
from callshape.analyzer.readers.cleaning import clean, number, plain_values
from callshape.analyzer.readers.files import limits
from callshape.analyzer.readers.files.streams import BLOCK, Input
from callshape.analyzer.readers.tables import marks

_NAME = "concept:name"
_TIME = "time:timestamp"
_HOLDERS = {"event": "trace", "trace": "log"}
_PARSERS: dict[str, Callable[[str], Value]] = {
    "int": number,
    "float": float,
    "boolean": lambda text: text.lower() in ("true", "1"),
}


def read(source: Input) -> Iterator[Trace]:
    log = _Log(source)
    with source.binary() as file:
        # The parser scans an unfinished tag anew with each block, so blocks grow with the tag.
        unparsed = 0
        while block := file.read(min(max(BLOCK, unparsed), limits.LINE + 1 - unparsed)):
            log.feed(block)
            if (unparsed := file.tell() - max(0, log.parser.CurrentByteIndex)) > limits.LINE:
                raise log.error(f"a tag is over the limit of {limits.LINE:,} bytes")
            yield from log.finished
            log.finished.clear()
    log.feed(b"")
    yield from log.finished
    if not log.line:
        raise source.error("the log has no traces")


class _Log:
    def __init__(self, source: Input) -> None:
        self.source = source
        self.key = source.options.event_column or _NAME
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.path: list[str] = []
        self.finished: list[Trace] = []
        self.line = 0  # where the open trace starts
        self.details: dict[str, Value] = {}  # the attributes of the open trace,
        self.fields: dict[str, Value] = {}  # and of the open event
        self.events: list[str] = []
        self.values: list[Values] = []

    def feed(self, block: bytes) -> None:
        try:
            self.parser.Parse(block, not block)
        except expat.ExpatError as error:
            cause = f"the XML is damaged: {expat.ErrorString(error.code)}"
            raise self.source.error(cause, error.lineno) from error
        except (LookupError, ValueError) as error:
            raise self.error(f"cannot read the XML's encoding: {error}") from error

    def error(self, cause: str) -> CallshapeError:
        return self.source.error(cause, self.parser.CurrentLineNumber)

    def _refuse_doctype(self, *_: object) -> None:
        raise self.error("XES has no DOCTYPE, and callshape expands no XML entities")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, above = name.rpartition(":")[2] if ":" in name else name, self.path
        if not above:
            if tag != "log":
                raise self.error(f"this XML is not XES: its root is <{name}>, not <log>")
        elif len(above) >= limits.DEPTH:
            raise self.error(f"the XML is nested past the limit of {limits.DEPTH} levels")
        elif tag == "event" and above[-1] == "trace":
            self.fields = {}
        elif tag == "trace" and len(above) == 1:
            self.line, self.details = self.parser.CurrentLineNumber, {}
            self.events, self.values = [], []
        elif tag in _HOLDERS:
            raise self.error(f"<{tag}> must stand directly in <{_HOLDERS[tag]}>")
        elif above[-1] in _HOLDERS and "key" in attributes and "value" in attributes:
            fields, text = (
                self.fields if above[-1] == "event" else self.details,
                attributes["value"],
            )
            fields[attributes["key"]] = _typed(tag, text) if tag in _PARSERS else text
        above.append(tag)

    def _end(self, _name: str) -> None:
        tag = self.path.pop()
        if tag == "event":
            self._close_event()
        elif tag == "trace":
            name = clean(str(self.details.get(_NAME, ""))) or f"{self.source.name}:{self.line}"
            values = tuple(self.values) if self.source.options.values else None
            self.finished.append(
                Trace(name, tuple(self.events), *marks.details(self.details), values)
            )

    def _close_event(self) -> None:
        if not (name := self.source.names[str(self.fields.get(self.key, ""))]):
            known = ", ".join(map(repr, self.fields)) or "none"
            raise self.error(f"an event has no {self.key!r}; give --event-column, one of: {known}")
        self.events.append(name)
        if self.source.options.values:
            self.values.append(plain_values(marks.values(self.fields, (self.key, _TIME)).items()))


def _typed(tag: str, text: str) -> Value:
    try:
        return _PARSERS[tag](text)
    except ValueError:
        return text
