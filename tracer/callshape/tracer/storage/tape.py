"""A file that is written through a memory map, so that it survives any end of the process."""

import os
import sys
from _thread import RLock
from collections.abc import Callable
from io import BytesIO
from mmap import mmap
from typing import Any

from callshape.tracer.storage.system import Real, append_to_file

PAGE = 1 << 16  # until a tape is closed, its size is a multiple of this
SMALLEST_PAGE = 1 << 12  # or, if the process is killed as it adds zeros, of this
LARGEST_WINDOW = 1 << 22

_never_closed: list[mmap] = []

with BytesIO() as _closed_file:
    _no_room = _closed_file.write  # raises ValueError, and is written in C


class Writer:
    """Holds a state that must agree with the tape, although a signal's handler may raise.

    Python runs handlers as a function starts, as a loop turns and after a call. So none comes
    between an assignment and a call into C that follows it.
    """

    __slots__ = ("top",)

    def __init__(self, top: Any) -> None:
        self.top = top


_ANYONE = Writer(None)


class Tape:
    """Appends from any thread, each in one piece. What is left of a window stays zero.

    Only one window is mapped at a time, which keeps memory flat. The file is made by the
    first append.
    """

    def __init__(
        self,
        path: str,
        on_failure: Callable[[OSError], None],
        on_start: Callable[[], None] = lambda: None,
        stamp: Callable[[], bytes] | None = None,
    ) -> None:
        """`on_start` is called before the file is made. `stamp` gives what precedes each append."""
        self._on_start = on_start
        self._stamp = stamp
        self._path = path
        self._on_failure = on_failure
        self._lock = RLock()
        self._window: mmap | None = None
        # Quicker than `append`, but it raises ValueError whenever `retry` is needed.
        self.write: Callable[[bytes], object] = _no_room
        self._start = self._size = 0
        self._closed = False

    def append(self, data: bytes, writer: Writer = _ANYONE, top: Any = None) -> None:
        """Write the data, and in the same instant give the writer a new `top`."""
        before, writer.top = writer.top, top
        try:
            self.write(data)
        except ValueError as error:
            writer.top = before
            self.retry(error, data, writer, top)

    def retry(self, error: ValueError, data: bytes, writer: Writer, top: Any) -> None:
        """The rest of `append`, once `write` has raised."""
        if error.__traceback__ and error.__traceback__.tb_next:  # a signal's handler came after it
            writer.top = top
            raise error
        if self._stamp:
            data = self._stamp() + data
        with self._lock:
            self.write = _no_room  # or another thread could use up the room
            write = self._make_room(len(data))
            writer.top = top
            write(data)
            if not self._stamp and getattr(sys, "_is_gil_enabled", lambda: True)():
                self.write = write

    def tell(self) -> int:
        with self._lock:
            return self._start + (self._window.tell() if self._window is not None else 0)

    def close(self, on_size: Callable[[int], None] = lambda size: None) -> None:
        """Tell the size, and then cut off the unused end."""
        with self._lock:
            mapped = self._window is not None
            self.abandon()
            on_size(self._start)
            if mapped:
                try:
                    Real.truncate(self._path, self._start)
                except OSError as error:
                    self._on_failure(error)

    def abandon(self) -> None:
        """Stop writing and leave the file as it is. It takes no lock, so it can follow a fork."""
        self._closed = True
        self._unmap()

    def _make_room(self, needed: int) -> Callable[[bytes], object]:
        """What to write with. On a closed tape that does nothing."""
        while not self._closed:
            if (window := self._window) is not None and len(window) - window.tell() >= needed:
                return window.write
            try:
                self._grow(needed)
            except OSError as error:
                if error.errno is None:  # from a signal handler, such as a TimeoutError
                    raise
                self._closed = True
                self._on_failure(error)
        return len

    def _grow(self, needed: int) -> None:
        if not self._size:
            self._on_start()
        self._unmap()
        length = max(min(self._size // 4, LARGEST_WINDOW), needed) // PAGE * PAGE + PAGE
        # Real zeros, since a full disk under a sparse map would kill the process.
        append_to_file(self._path, bytes(length), create=not self._size)
        self._start, self._size = self._size, self._size + length
        file = Real.open(self._path, os.O_RDWR)
        try:
            self._window = self._map(file, length)
        finally:
            Real.close(file)

    def _map(self, file: int, length: int) -> mmap:
        if sys.version_info >= (3, 13) and sys.platform != "win32":
            self._descriptor = None
            return Real.mmap(file, length, offset=self._start, trackfd=False)
        Real.close(next_free := Real.dup(file))  # the number that the map will take for itself
        self._descriptor = None if sys.platform == "win32" else (next_free, Real.fstat(file)[1:3])
        return Real.mmap(file, length, offset=self._start)

    def _unmap(self) -> None:
        self.write = _no_room
        if (window := self._window) is None:
            return
        self._start += window.tell()
        self._window = None
        if self._owns_descriptor():
            window.close()
        else:
            _never_closed.append(window)

    def _owns_descriptor(self) -> bool:
        """A daemon closes all descriptors, and the map's number may be one of its files by now."""
        if self._descriptor is None:
            return True
        number, identity = self._descriptor
        try:
            return bool(Real.fstat(number)[1:3] == identity)
        except OSError:
            return False
