"""The model file: versioned JSON that holds any number of models."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from callshape.analyzer.core import files
from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model

FORMAT = "callshape-model"
VERSION = 1


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    models: list[Model]


def save(models: Iterable[Model], path: str | Path) -> None:
    """Write models to a file, atomically."""
    files.write(Path(path), msgspec.json.encode(_File(FORMAT, VERSION, list(models))) + b"\n")


def is_model_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(200)


def load(path: str | Path) -> list[Model]:
    """Read the models that `save` wrote."""
    try:
        text = Path(path).read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise CallshapeError(f"cannot read {path}: {error.strerror}") from error
    if FORMAT not in text:
        raise CallshapeError(f"{path} is not a callshape model; `analyze mine` makes one")
    try:
        if (version := msgspec.json.decode(text, type=_Header).version) != VERSION:
            raise CallshapeError(
                f"{path} has model format {version}, and this callshape reads {VERSION}; upgrade it"
            )
        models = msgspec.json.decode(text, type=_File).models
    except msgspec.DecodeError as error:
        raise CallshapeError(f"{path} is a damaged model: {error}") from error
    if not models:
        raise CallshapeError(f"{path} holds no models")
    for model in models:
        if _has_stray_states(model.automaton):
            raise CallshapeError(f"{path} is a damaged model: {model.name} has stray states")
    return models


def _has_stray_states(automaton: Automaton) -> bool:
    entered = {START, *(t.target for t in automaton.transitions)}
    named = entered.union(automaton.accepting, (t.source for t in automaton.transitions))
    return named != set(range(len(entered)))
