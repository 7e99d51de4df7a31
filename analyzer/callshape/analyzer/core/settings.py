"""The `[tool.callshape]` table of pyproject.toml."""

from pathlib import Path

import msgspec

from callshape.analyzer.core.errors import CallshapeError


class Settings(msgspec.Struct, frozen=True):
    packages: tuple[str, ...] = ()  # what to record
    values: tuple[str, ...] = ()  # patterns of the functions whose values are recorded
    components: dict[str, tuple[str, ...]] = {}  # a component's name, and patterns of members
    ignore: tuple[str, ...] = ()  # patterns of functions and events that are never judged
    strict: bool = False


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
        table = tomllib.loads(text).get("tool", {}).get("callshape", {})
        settings = msgspec.convert(table, Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise CallshapeError(f"{path}: {error}") from error
    for name in sorted(table.keys() - set(Settings.__struct_fields__)):
        import difflib

        known = Settings.__struct_fields__
        close = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(known)}"
        raise CallshapeError(f"{path}: [tool.callshape] has no setting {name!r}; {hint}")
    return settings
