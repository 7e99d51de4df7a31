"""What makes a test the same test as in the baseline: its id, and the code that it consists of."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from callshape.analyzer.core.automaton import reachable
from callshape.analyzer.core.files import OUTPUT_FOLDER
from callshape.analyzer.pytest_plugin import definitions
from callshape.analyzer.pytest_plugin.definitions import Definition, Definitions
from callshape.analyzer.pytest_plugin.scope import Scope
from callshape.analyzer.regression.snapshot import Test
from callshape.analyzer.regression.syntax import ERRATIC, digest

PLATFORM = f"{sys.platform}-{sys.version_info.major}.{sys.version_info.minor}"

Name = tuple[str, str]  # a file, and what it defines; "" for the statements that define nothing

_NOTHING = Definition()

# In parameters: addresses, absolute paths, UUIDs, dates and time stamps.
_FLEETING = re.compile(
    r"0x[0-9a-f]{6,}|(?<![\w.])(?:[A-Z]:)?(?:[/\\]+[\w.-]+){2,}|[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|\d{4}-\d\d-\d\d[T ][\d:.]+|\d{9,}(?:\.\d+)?",
    re.IGNORECASE,
)


def key(item: pytest.Item) -> str:
    """A digest of the test's id. Parameters that may be fleeting are known by their position."""
    name, _, parameters = item.nodeid.partition("[")
    lasting = _FLEETING.sub("?", parameters)
    cases = getattr(getattr(item, "callspec", None), "indices", {})
    position = sorted(cases.items()) if lasting != parameters else ""
    return digest([name, lasting, str(position)], 10)


class _Piece(NamedTuple):
    digest: str
    uses: list[Name]
    erratic: bool


class Fingerprints:
    """Follows a test to the fixtures, helpers and constants that it names, outside the package."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._store = scope, scope.root / OUTPUT_FOLDER / "definitions"
        self._modules: dict[str, tuple[str, str]] = {}  # the name and the package of each file
        self._definitions = cache(self._read_module)
        self._piece = cache(self._read_piece)
        self._by_function: dict[object, tuple[str, bool]] = {}

    def test(self, item: pytest.Item, steady: bool) -> Test:
        if isinstance(item, pytest.Function):
            source, erratic = self._of_function(item)
        elif isinstance(item, pytest.DoctestItem):
            source, erratic = digest(example.source for example in item.dtest.examples), False
        else:
            text = item.path.read_text("utf-8", "replace") if item.path.is_file() else ""
            source, erratic = digest(text.split()), False
        return Test(self._scope.relative(item.path), source, PLATFORM, steady and not erratic)

    def _of_function(self, item: pytest.Function) -> tuple[str, bool]:
        """The cases of a parametrized test share their fixtures, and so their answer."""
        key = id(item.function), item.parent, item.originalname, id(item._fixtureinfo)
        if key not in self._by_function:
            source, erratic = self._follow(self._roots(item))
            self._by_function[key] = source, erratic or hasattr(item.function, "hypothesis")
        return self._by_function[key]

    def _follow(self, roots: Iterable[Name]) -> tuple[str, bool]:
        pieces = [self._piece(name) for name in reachable(roots, lambda n: self._piece(n).uses)]
        digests = sorted({piece.digest for piece in pieces} - {""})
        return digest(digests), any(piece.erratic for piece in pieces)

    def _read_piece(self, name: Name) -> _Piece:
        file, defined = name[0], self._definitions(name[0])
        own = defined.get(name[1], _NOTHING)
        mentioned = defined.keys() & own.mentions
        uses = [(file, word) for word in (*mentioned, "")]
        uses += [(self._file_of(module), word) for module, word in own.imports]
        # `helpers.make` uses `make` of the module that was imported as `helpers`.
        for origin in [origin for word in mentioned for origin in defined[word].imports]:
            other = self._file_of(".".join(filter(None, origin)))
            uses += [(other, word) for word in self._definitions(other).keys() & own.mentions]
        return _Piece(own.digest, uses, not ERRATIC.isdisjoint(own.mentions))

    def _read_module(self, file: str) -> Definitions:
        module, package = self._modules.get(file, ("", ""))
        if not self._is_test_code(module, Path(file)):
            return {}
        return definitions.read(Path(file), package, self._store)

    def _is_test_code(self, module: str, file: Path) -> bool:
        if file.suffix != ".py" or {"site-packages", "dist-packages"}.intersection(file.parts):
            return False
        inside = not Path(self._scope.relative(file)).is_absolute()
        standard = module.partition(".")[0] in sys.stdlib_module_names
        return inside and not standard and not self._scope.is_traced(module, file)

    def _file_of(self, module: str, namespace: Mapping[str, Any] | None = None) -> str:
        """Modules are told apart by their files, since many can have the name `conftest`."""
        found: Mapping[str, Any] = namespace or getattr(sys.modules.get(module), "__dict__", {})
        file = str(found.get("__file__") or "")
        self._modules[file] = module, found.get("__package__") or ""
        return file

    def _roots(self, item: pytest.Function) -> Iterator[Name]:
        fixtures = [d.func for ds in item._fixtureinfo.name2fixturedefs.values() for d in ds]
        functions = map(inspect.unwrap, [item.function, *fixtures])
        for thing in (*functions, *(item.cls.__mro__ if item.cls else ())):
            module = getattr(thing, "__module__", None) or ""
            file = self._file_of(module, getattr(thing, "__globals__", None))
            name = getattr(thing, "__qualname__", "").partition(".<locals>")[0]
            yield from ((file, name), (file, name.partition(".")[0]))
        file = self._file_of(item.module.__name__, vars(item.module))
        for name in (item.originalname, "pytestmark", "setup_function", "setup_module"):
            yield file, name
