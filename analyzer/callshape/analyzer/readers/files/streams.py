"""One input file, which can be read as often as it takes to recognise and parse it."""

import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.traces import Events
from callshape.analyzer.readers.cleaning import Names, without_surrogates
from callshape.analyzer.readers.files import limits
from callshape.analyzer.readers.options import ReadOptions

BLOCK = 2**16
_GZIP_MAGIC = b"\x1f\x8b"
_SPOOL = "callshape-pipe-"


class Input:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        spooled = path.parent.name.startswith(_SPOOL)
        self.name = without_surrogates(path.name if spooled else str(path))
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.names = Names()
        self.guessed = False  # whether only the way it starts tells its format

    def error(self, cause: str, line: int | None = None) -> CallshapeError:
        if self.guessed and line in (1, 2):
            cause += "; if this is plain text, give --input-format text"
        return CallshapeError(f"{self.name}{f':{line}' if line else ''}: {cause}")

    def event(self, text: object, line: int) -> str:
        if text is None or not (name := self.names[str(text)]):
            raise self.error("an event has no name", line)
        return name

    def events(self, texts: Iterable[str], line: int) -> Events:
        if not all(names := tuple(map(self.names.__getitem__, texts))):
            raise self.error("an event has no name", line)
        return names

    def notice(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", CallshapeWarning, stacklevel=2)

    @cached_property
    def head(self) -> str:
        """The start of the text, to recognise its format by."""
        with self.text(errors="replace") as text:
            return text.read(BLOCK)

    @cached_property
    def first_lines(self) -> list[str]:
        """The whole lines of the head that are not blank, or else the start of the first."""
        lines = self.head.split("\n")
        whole = lines[:-1] if len(self.head) == BLOCK and len(lines) > 1 else lines
        return [line for line in whole if line.strip()]

    def binary(self) -> BinaryIO:
        if not self._packed:
            return self.path.open("rb")
        import gzip

        return cast(BinaryIO, gzip.open(self.path))

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        encoding = self.options.encoding
        with self.binary() as binary:
            try:
                text = io.TextIOWrapper(binary, encoding, errors)
            except LookupError as error:
                raise CallshapeError(f"there is no text encoding {encoding!r}") from error
            try:
                yield text
            except UnicodeError as error:
                raise self.not_text() from error

    def not_text(self) -> CallshapeError:
        return self.error(
            f"this is not {self.options.encoding.removesuffix('-sig').upper()} text; "
            "if it is other text, give --encoding, such as cp1252 or utf-16"
        )

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and without its end."""
        number = 1
        for block in self.blocks():
            lines = block.split("\n")
            yield from enumerate(lines, number)
            number += len(lines)

    def words(self) -> Iterator[tuple[int, list[str]]]:
        """The number and words of each line that is not blank."""
        return ((number, words) for number, line in self.lines() if (words := line.split()))

    def blocks(self) -> Iterator[str]:
        """The text, cut at some of its line ends."""
        with self.text() as text:
            while block := text.read(BLOCK):
                begun = len(block) - block.rfind("\n") - 1
                rest = text.readline(max(0, limits.LINE - begun) + 1)
                if begun + len(rest) - rest.endswith("\n") > limits.LINE:
                    raise self.error(f"a line is over the limit of {limits.LINE:,} characters")
                yield (block + rest).removesuffix("\n")

    @cached_property
    def _packed(self) -> bool:
        with self.path.open("rb") as file:
            packed = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
        if packed:
            self._try_unpacking()
        return packed

    def _try_unpacking(self) -> None:
        """Find damage or excess at the speed of zlib, before any parser spends time on it."""
        import gzip
        import zlib

        limit = max(limits.UNPACKED, limits.UNPACKED_RATIO * self.path.stat().st_size)
        try:
            with gzip.open(self.path) as file:
                file.seek(limit)
                if file.read(1):
                    raise self.error(f"it unpacks to over the limit of {limit:,} bytes; gunzip it")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"the gzip data is damaged: {error}") from error


def rereadable(path: Path) -> Path:
    """The path itself, or for `-` and pipes a temporary copy that lasts as long as the process."""
    if str(path) == "-":
        if sys.stdin is None:
            raise CallshapeError("standard input is closed")
        return _spool(sys.stdin.buffer, "stdin")
    return _spool_pipe(path, path.stat().st_ino) if path.is_fifo() else path


@cache
def _spool_pipe(path: Path, _inode: int) -> Path:
    with path.open("rb") as pipe:
        return _spool(pipe, path.name)


@cache
def _spool(stream: BinaryIO, name: str) -> Path:
    import atexit
    import shutil
    import tempfile

    folder, owner = tempfile.mkdtemp(prefix=_SPOOL), os.getpid()
    atexit.register(lambda: shutil.rmtree(folder, True) if os.getpid() == owner else None)
    with Path(folder, name).open("wb") as copy:
        while block := stream.read(BLOCK):
            copy.write(block)
            if copy.tell() > limits.PIPED:
                raise CallshapeError(f"{name} is over the limit of {limits.PIPED:,} piped bytes")
    return Path(folder, name)
