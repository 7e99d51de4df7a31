"""Writing files so that a reader sees the old content or the new, never half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from callshape.analyzer.core.errors import CallshapeError

OUTPUT_FOLDER = ".callshape"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once the block ends without an error."""
    try:
        if path.exists() and not path.is_file():  # a device or pipe must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CallshapeError(f"cannot write {path}: {error.strerror}") from error


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def output_folder(root: Path) -> Path:
    """The folder for output that is not committed. It ignores itself in git."""
    ignore = root / OUTPUT_FOLDER / ".gitignore"
    if not ignore.exists():
        write(ignore, "*\n")
    return ignore.parent
