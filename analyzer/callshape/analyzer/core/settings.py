"""The `[tool.callshape]` table of pyproject.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from callshape.analyzer.core.errors import CallshapeError


class Settings(NamedTuple):
    packages: tuple[str, ...] = ()  # what to record
    values: tuple[str, ...] = ()  # patterns of the functions whose values are recorded
    components: Mapping[str, tuple[str, ...]] = {}  # a name, and patterns of its members
    ignore: tuple[str, ...] = ()  # patterns of functions and events that are never judged
    strict: bool = False

    def or_strict(self, strict: bool) -> Settings:
        return self._replace(strict=self.strict or strict)


def project_root(start: Path) -> Path:
    """The nearest folder at or above `start` that has a pyproject.toml, or else `start`."""
    start = start.absolute()
    return next((p for p in (start, *start.parents) if (p / "pyproject.toml").is_file()), start)


def load_settings(start: Path) -> Settings:
    path = project_root(start) / "pyproject.toml"
    text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    if "callshape" not in text:
        return Settings()
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise CallshapeError(f"{path}: {error}") from error
    table = tools.get("callshape", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise CallshapeError(f"{path}: [tool.callshape] must be a table")
    return Settings(**_checked(table, path))


def _checked(table: dict[str, Any], path: Path) -> dict[str, Any]:
    import msgspec  # not at the top, as it would add a sixth to the start of `analyze record`

    kinds = Settings.__annotations__
    try:
        fields = msgspec.defstruct("Table", [(name, kind, None) for name, kind in kinds.items()])
        checked = msgspec.convert(table, fields)
    except msgspec.ValidationError as error:
        raise CallshapeError(f"{path}: {error}") from error
    for name in sorted(table.keys() - kinds.keys()):
        import difflib

        close = difflib.get_close_matches(name.lower(), kinds, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(kinds)}"
        raise CallshapeError(f"{path}: [tool.callshape] has no setting {name!r}; {hint}")
    return {name: getattr(checked, name) for name in table}
