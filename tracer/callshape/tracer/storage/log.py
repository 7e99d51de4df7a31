"""The log of one process: an index of JSON lines, and a stream of events that refer to it.

An event is one or more little-endian words of 32 bits. The low four bits of its first word
are its type, and the others its argument. docs/tracing.md has the tables.
"""

import json
from contextlib import suppress
from itertools import count
from struct import Struct

from callshape.tracer.storage.system import Real, append_to_file
from callshape.tracer.storage.tape import Tape

VERSION = 1
INDEX, EVENTS, BROKEN = ".index", ".events", ".broken"

PADDING, END, CALL, LEAF, LEAF_RAISED, RESUME, THREAD, OBJECT, ERROR, VALUES, TIME = range(11)
TYPE_BITS = 4
# The argument of END is one of these, below the number of the thread.
RETURNED, TRUE, FALSE, NONE, RAISED, UNFINISHED, SUSPENDED = range(7)
OUTCOME_BITS = 3
# How a call is reached from the nearest recorded one: at once, through outside code, or not.
DIRECT, INDIRECT, DETACHED = range(3)

Site = tuple[str, int] | None

word = Struct("<I").pack
_timestamp = Struct("<IQ").pack
_to_json = json.JSONEncoder(separators=(",", ":")).encode
_quote = json.encoder.encode_basestring_ascii


def event(kind: int, argument: int) -> bytes:
    return word(argument << TYPE_BITS | kind)


def json_event(kind: int, content: object) -> bytes:
    text = _to_json(content).encode()
    text += b" " * (-len(text) % 4)
    return event(kind, len(text) // 4) + text


def _site(site: Site) -> str:
    return f"[{_quote(site[0])},{site[1]}]" if site else "null"


def _now() -> bytes:
    return _timestamp(TIME, Real.time_ns())


class Log:
    """No file is made until there is something to say."""

    def __init__(self, session: str, header: dict[str, object], times: bool) -> None:
        now = Real.time_ns()
        self.name = f"{now}-{Real.getpid()}"
        self.failure = ""
        self._stem = f"{session}-{self.name}"
        self._header: list[object] = [
            "log",
            {"version": VERSION, "started": now, "times": times, **header},
        ]
        self._index = Tape(self._stem + INDEX, self._fail)
        self.events = Tape(self._stem + EVENTS, self._fail, self._begin, _now if times else None)
        self._numbers = count(1)
        self._names: dict[str, int] = {}
        self._begun = False

    def note(self, *record: object) -> None:
        self._add(_to_json(record))

    def define_function(
        self, name: str, kind: str, component: str, site: Site, has_receiver: bool, suspends: str
    ) -> int:
        number, flag = next(self._numbers), "true" if has_receiver else "false"
        what = f'{_quote(name)},"{kind}",{_quote(component)}'
        self._add(f'["function",{number},{what},{_site(site)},{flag},"{suspends}"]')
        return number

    def define_edge(self, function: int, site: Site, relation: int, spot: int) -> int:
        number = next(self._numbers)
        self._add(f'["edge",{number},{function},{_site(site)},{relation},{spot}]')
        return number

    def number_of(self, name: str) -> int:
        if (number := self._names.get(name)) is None:
            self._add(f'["name",{(number := next(self._numbers))},{_quote(name)}]')
            self._names[name] = number
        return number

    def mark(self, run: str) -> None:
        self._add(f'["mark",{_quote(run)},{self.events.tell()},{Real.time_ns()}]')

    def close(self) -> None:
        """In an order that leaves a readable log wherever a signal ends the process."""
        self.events.close(self._end)
        self._index.close()

    def abandon(self) -> None:
        self.events.abandon()
        self._index.abandon()

    def _add(self, line: str) -> None:
        """The common records are spelled out, which takes a fifth of the time of an encoder."""
        if not self._begun:
            self._begin()
        self._index.append(f"{line}\n".encode())

    def _begin(self) -> None:
        if not self._begun:  # threads that race here repeat the header, which does no harm
            self._index.append(f"{_to_json(self._header)}\n".encode())
            self._begun = True

    def _end(self, size: int) -> None:
        if self._begun:
            self.note("end", size)

    def _fail(self, error: OSError) -> None:
        self.failure = self.failure or f"the log could not be written: {error.strerror}"
        self.events.abandon()  # events could now refer to what the index lacks
        with suppress(OSError):
            append_to_file(self._stem + BROKEN, b"")  # an empty file fits on a full disk
