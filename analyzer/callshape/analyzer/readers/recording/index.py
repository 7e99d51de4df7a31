"""The index of one process's log: what its events refer to, and where each Run begins."""

from bisect import bisect_right
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from callshape.analyzer.core.calls import Function, Kind, Receiver, Role, Step, role_of
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.traces import Site
from callshape.tracer.storage import log
from callshape.tracer.storage.tape import PAGE, SMALLEST_PAGE


class Edge(Step):
    """A step, with what it takes to replay it."""

    has_receiver: bool
    suspends: str  # "generator", "coroutine" or ""
    relation: int
    spot: int  # the same for edges that leave from the same call expression


class Stretch(Struct, eq=False):
    """The events of one process between two marks."""

    run: str | None  # None before the first mark
    time: int
    start: int
    end: int = 0
    complete: bool = True


class _Record(Struct, array_like=True):
    pass


class _About(Struct):
    version: int
    started: int
    run: str
    leader: str | None
    times: bool


class _Header(_Record, tag="log"):
    about: _About


class _Function(_Record, tag="function"):
    number: int
    name: str
    kind: Kind
    component: str
    site: Site | None
    has_receiver: bool
    suspends: str


class _Edge(_Record, tag="edge"):
    number: int
    function: int
    site: Site | None
    relation: int
    spot: int


class _Name(_Record, tag="name"):
    number: int
    name: str


class _Mark(_Record, tag="mark"):
    run: str
    offset: int
    time: int


class _Problem(_Record, tag="problem"):
    text: str


class _Matched(_Record, tag="matched"):
    package: str


class SpanRecord(_Record, tag="span"):
    trace: str
    id: str
    parent: str
    service: str
    name: str
    start: int
    end: int
    failed: bool


class _End(_Record, tag="end"):
    size: int


_decoder = msgspec.json.Decoder(
    _Header | _Function | _Edge | _Name | _Mark | _Problem | _Matched | SpanRecord | _End
)


def damaged(path: Path, how: str) -> CallshapeError:
    return CallshapeError(f"{path} is damaged: {how}; record it again")


def check_version(path: Path, version: object) -> None:
    if version != log.VERSION:
        raise CallshapeError(
            f"{path} is a recording of version {version}, and this callshape reads version "
            f"{log.VERSION}; upgrade callshape"
        )


def _ends_in_zeros(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        file.seek(max(size - 4, 0))
        return not any(file.read(4))


def _is_unclosed(path: Path, size: int) -> bool:
    return size % PAGE == 0 or (size % SMALLEST_PAGE == 0 and _ends_in_zeros(path, size))


class Index:
    def __init__(self, path: Path, broken: bool) -> None:
        """`broken` says that the process could not write all that it meant to."""
        self.events = path.with_suffix(log.EVENTS)
        self.edges: dict[int, Edge] = {}
        self.names: dict[int, str] = {}
        self.spans: list[SpanRecord] = []
        self._functions: dict[int, tuple[Function, Role, bool, str]] = {}
        self._receivers: dict[int, tuple[int, Receiver]] = {}
        self._size: int | None = None
        size = self.events.stat().st_size if self.events.exists() else 0
        content = path.read_bytes()  # after the size, in case the process is still writing
        try:
            self._read(path, content)
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError) as error:
            raise damaged(path, "it holds a record that makes no sense") from error
        if self._size is None and not broken and not _is_unclosed(path, len(content)):
            raise damaged(path, "its end is cut off")
        self._close(size, broken)

    def receiver(self, slot: int, serial: int, type_name: int) -> Receiver:
        """The object in a slot, which may be known from an earlier Run."""
        known, occupant = self._receivers.get(slot, (None, None))
        if occupant is None or known != serial:
            if occupant:
                occupant.replaces = None  # or all that ever had this slot would stay in memory
            occupant = Receiver(self.names[type_name], occupant)
            self._receivers[slot] = serial, occupant
        return occupant

    def occupant(self, slot: int) -> Receiver | None:
        """The object that was last announced in a slot."""
        return self._receivers.get(slot, (None, None))[1]

    def run_at(self, time: int) -> str | None:
        later = bisect_right(self.stretches, time, key=lambda stretch: stretch.time)
        return self.stretches[max(later - 1, 0)].run

    def _read(self, path: Path, content: bytes) -> None:
        lines = content.replace(b"\0", b"").rpartition(b"\n")[0]
        records: list[Any] = _decoder.decode_lines(lines)
        if not records or type(records[0]) is not _Header:
            raise damaged(path, "it does not begin as an index does")
        self.about: _About = records[0].about
        check_version(path, self.about.version)
        self.stretches = [Stretch(None, self.about.started, 0)]
        for record in records:
            self._add(record)

    def _add(self, record: Any) -> None:
        match record:
            case _Edge(number, function, site, relation, spot):
                called, role, has_receiver, suspends = self._functions[function]
                self.edges[number] = Edge(
                    called, site, role, has_receiver, suspends, relation, spot
                )
            case _Function(number, name, kind, component, site, has_receiver, suspends):
                called = Function(name, kind, component, site)
                self._functions[number] = called, role_of(called), has_receiver, suspends
            case _Name(number, name):
                self.names[number] = name
            case _Mark(run, offset, time):
                self.stretches[-1].end = offset
                self.stretches.append(Stretch(run, time, offset))
            case _Problem():
                self.stretches[-1].complete = False
            case SpanRecord():
                self.spans.append(record)
            case _End(size):
                self._size = size

    def _close(self, size: int, broken: bool) -> None:
        last = self.stretches[-1]
        stated = None if broken else self._size
        self.ended = stated is not None
        last.end = size - size % 4 if stated is None else stated
        is_padded = size >= last.end and (broken or _is_unclosed(self.events, size))
        is_whole = is_padded or (self.ended and size == last.end)
        if not is_whole or not all(s.start <= s.end and s.end % 4 == 0 for s in self.stretches):
            raise damaged(self.events, "it is missing, cut off or of the wrong length")
        if self.ended and last.end and _ends_in_zeros(self.events, last.end):
            raise damaged(self.events, "it ends in zeros")
        # Workers are ended without notice as a matter of course, but a test run is not.
        if not self.ended and (last.run is not None or self.about.leader is None):
            last.complete = False
