"""Which files are the code under test."""

import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest


class Scope:
    def __init__(self, config: pytest.Config, packages: Sequence[str]) -> None:
        self.root, self.packages = config.rootpath, packages
        # A pattern such as `*.py` would leave nothing to record.
        tests = [p for p in config.getini("python_files") if not fnmatchcase("__init__.py", p)]
        folders = [
            f"*{package.replace('.', '/')}/{between}{folder}/*"
            for package in packages
            for between in ("", "*/")
            for folder in ("test", "tests")
        ]
        self.excluded = ["conftest.py", *tests, *folders]

    def relative(self, path: Path) -> str:
        return _relative(path, self.root)

    def covers(self, module: str) -> bool:
        return any(f"{module}.".startswith(f"{package}.") for package in self.packages)

    def is_traced(self, module: str, file: Path) -> bool:
        if not self.covers(module):
            return False
        names = file.name, self.relative(file)
        return not any(fnmatchcase(name, pattern) for name in names for pattern in self.excluded)

    def sources(self) -> dict[str, str]:
        """The file of each module, imported or not."""
        return {
            module: self.relative(file)
            for package in self.packages
            for module, file in _modules(package)
            if self.is_traced(module, file)
        }


@cache
def _relative(path: Path, root: Path) -> str:
    for file, folder in (path, root), (path.resolve(), root.resolve()):
        if file.is_relative_to(folder):
            return file.relative_to(folder).as_posix()
    return path.as_posix()


def locations(package: str) -> list[Path]:
    """The folders of a package, or the file of a module. It is not imported."""
    top, *rest = package.split(".")
    try:
        spec = getattr(sys.modules.get(top), "__spec__", None) or find_spec(top)
    except ImportError, ValueError:
        spec = None
    places = (spec.submodule_search_locations or filter(None, [spec.origin])) if spec else ()
    paths = [Path(place, *rest) for place in places]
    return [p for path in paths for p in (path, path.with_suffix(".py")) if p.exists()]


def _modules(package: str) -> Iterator[tuple[str, Path]]:
    for place in locations(package):
        if place.is_file():
            yield package, place
        for file in sorted(place.rglob("*.py")) if place.is_dir() else ():
            name = ".".join([package, *file.relative_to(place).with_suffix("").parts])
            if name.split() == [name]:
                yield name.removesuffix(".__init__"), file
