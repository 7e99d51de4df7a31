"""From the paths that a user names to the files that hold traces."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers.files.streams import rereadable

# What lies beside traces in a folder, and would pass for text with one trace a line.
_OTHER_NAMES = {"readme", "license", "licence", "makefile", "_coqproject", "dune", "thumbs"}
_OTHER_SUFFIXES = {
    *(".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".svg", ".dot", ".mmd", ".graphml"),
    *(".py", ".pyc", ".ipynb", ".sh", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".rules"),
    *(".vo", ".vok", ".vos", ".glob", ".aux", ".bak", ".tmp"),
}


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [rereadable(path)]
    left_out: list[Path] = []
    found = list(_walk(path, left_out))
    if not found:
        raise CallshapeError(f"{path}: there are no files with traces in this folder")
    if left_out:
        names = ", ".join(file.name for file in left_out[:3]) + ", ..." * (len(left_out) > 3)
        message = f"{path}: left out {counted(len(left_out), 'file')} without traces: {names}"
        warnings.warn(message, CallshapeWarning, stacklevel=2)
    return found


def is_recording(path: Path) -> bool:
    if path.is_file():  # spares the import
        return False
    from callshape.analyzer.readers import recording

    return recording.is_recording(path)


def _walk(folder: Path, left_out: list[Path]) -> Iterator[Path]:
    """The files in order of name. A recording counts as one, and hidden names as none."""
    todo, seen = [folder], set()
    while todo:
        path = todo.pop()
        if is_recording(path):
            yield path
        elif not path.is_dir():
            if _may_hold_traces(path):
                yield path
            else:
                left_out.append(path)
        elif (real := path.resolve()) not in seen:  # links can form a loop
            seen.add(real)
            names = sorted(os.listdir(path), reverse=True)
            todo += [path / name for name in names if not name.startswith((".", "__"))]


def _may_hold_traces(path: Path) -> bool:
    if path.stem.lower() in _OTHER_NAMES or path.suffix.lower() in _OTHER_SUFFIXES:
        return False
    return not path.name.endswith("~") and path.stat().st_size > 0
