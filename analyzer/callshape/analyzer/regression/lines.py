"""What the files of a baseline share: a first line with the version, then lines of words."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

from callshape.analyzer.core.errors import CallshapeError

HEADER = "callshape baseline"
VERSION = 1


def text_of(lines: Iterable[str]) -> str:
    return "\n".join([f"{HEADER} {VERSION}", *lines, ""])


def content(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")


def is_ours(file: Path) -> bool:
    return file.is_file() and content(file).startswith(HEADER)


def read_lines(file: Path) -> Iterator[tuple[int, list[str]]]:
    header, *lines = content(file).split("\n")
    version = header.removeprefix(HEADER).strip()
    if not header.startswith(HEADER) or not version.isdecimal():
        raise damaged(file, 1)
    if int(version) != VERSION:
        raise CallshapeError(
            f"{file} has baseline format {version}, and this callshape reads {VERSION}; upgrade it"
        )
    return filter(itemgetter(1), enumerate(map(str.split, lines), 2))


def damaged(file: Path, line: int) -> CallshapeError:
    return CallshapeError(
        f"{file}:{line} is damaged or has a merge conflict;"
        " restore the file from git, then run pytest --callshape-update"
    )
