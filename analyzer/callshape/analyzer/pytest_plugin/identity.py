"""What makes a test the same test as in the baseline: its id, and the code that it consists of."""

import ast
import inspect
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

import pytest

from callshape.analyzer.core.automaton import reachable
from callshape.analyzer.pytest_plugin.scope import Scope
from callshape.analyzer.regression.snapshot import Test
from callshape.analyzer.regression.syntax import ERRATIC, Definition, digest, parse, words

PLATFORM = f"{sys.platform}-{sys.version_info.major}.{sys.version_info.minor}"

Name = tuple[str, str]  # a module, and what it defines; "" for the statements that define nothing

# In parameters: addresses, absolute paths, UUIDs, dates and time stamps.
_FLEETING = re.compile(
    r"0x[0-9a-f]{6,}|(?<![\w.])(?:[A-Z]:)?(?:[/\\]+[\w.-]+){2,}|[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|\d{4}-\d\d-\d\d[T ][\d:.]+|\d{9,}(?:\.\d+)?",
    re.IGNORECASE,
)


def keys(ids: Iterable[str]) -> dict[str, str]:
    """A key for each test id. Those that differ only in what is fleeting are numbered."""
    found, seen = {}, Counter[str]()
    for nodeid in dict.fromkeys(ids):
        name, _, parameters = nodeid.partition("[")
        lasting = f"{name}[{_FLEETING.sub('?', parameters)}"
        seen[lasting] += 1
        found[nodeid] = digest([lasting, str(seen[lasting])], 10)
    return found


class _Piece(NamedTuple):
    digest: str
    uses: list[Name]
    erratic: bool


class Fingerprints:
    """Follows a test to the fixtures, helpers and constants that it names, outside the package."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._definitions = cache(self._read_module)
        self._piece = cache(self._read_piece)
        self._whole = cache(self._follow)

    def test(self, item: pytest.Item, steady: bool) -> Test:
        if isinstance(item, pytest.Function):
            source, erratic = self._whole(frozenset(_roots(item)))
            erratic |= hasattr(item.function, "hypothesis")
        elif isinstance(item, pytest.DoctestItem):
            source, erratic = digest(example.source for example in item.dtest.examples), False
        else:
            text = item.path.read_text("utf-8", "replace") if item.path.is_file() else ""
            source, erratic = digest(text.split()), False
        return Test(self._scope.relative(item.path), source, PLATFORM, steady and not erratic)

    def _follow(self, roots: frozenset[Name]) -> tuple[str, bool]:
        pieces = [self._piece(name) for name in reachable(roots, lambda n: self._piece(n).uses)]
        digests = sorted({piece.digest for piece in pieces} - {""})
        return digest(digests), any(piece.erratic for piece in pieces)

    def _read_piece(self, name: Name) -> _Piece:
        module, defined = name[0], self._definitions(name[0])
        nodes = [node for node in defined.get(name[1], ()) if isinstance(node, ast.AST)]
        text = words(nodes)
        uses = [(module, word) for word in defined.keys() & {*text, ""}]
        uses += [origin for origin in defined.get(name[1], ()) if isinstance(origin, tuple)]
        # `helpers.make` uses `make` of the module that was imported as `helpers`.
        for origin in [o for _, word in uses for o in defined.get(word, ()) if type(o) is tuple]:
            inner = ".".join(filter(None, origin))
            uses += [(inner, word) for word in self._definitions(inner).keys() & text]
        return _Piece(digest(text) if text else "", uses, not ERRATIC.isdisjoint(text))

    def _read_module(self, name: str) -> dict[str, list[ast.AST | Name]]:
        found: dict[str, list[ast.AST | Name]] = defaultdict(list)
        module = getattr(sys.modules.get(name), "__dict__", {})
        if self._is_test_code(name, file := Path(module.get("__file__") or "")):
            for node in parse(file).body:
                for defined, meaning in _bindings(node, module.get("__package__") or ""):
                    found[defined].append(meaning)
        return dict(found)

    def _is_test_code(self, module: str, file: Path) -> bool:
        if file.suffix != ".py" or {"site-packages", "dist-packages"}.intersection(file.parts):
            return False
        if module.partition(".")[0] in ("callshape", *sys.stdlib_module_names):
            return False
        inside = not Path(self._scope.relative(file)).is_absolute()
        return inside and not self._scope.is_traced(module, file)


def _roots(item: pytest.Function) -> Iterator[Name]:
    fixtures = [d.func for ds in item._fixtureinfo.name2fixturedefs.values() for d in ds]
    for thing in (item.function, *fixtures, *(item.cls.__mro__ if item.cls else ())):
        thing = inspect.unwrap(thing)
        module = getattr(thing, "__module__", None) or ""
        name = getattr(thing, "__qualname__", "").partition(".<locals>")[0]
        yield from ((module, name), (module, name.partition(".")[0]))
    for name in (item.originalname, "pytestmark", "setup_function", "setup_module"):
        yield getattr(item.module, "__name__", ""), name


def _bindings(node: ast.stmt, package: str) -> Iterator[tuple[str, ast.AST | Name]]:
    if isinstance(node, ast.Import):
        yield from ((alias.asname or alias.name, (alias.name, "")) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((alias.asname or alias.name, (origin, alias.name)) for alias in node.names)
    elif isinstance(node, ast.ClassDef):
        # Each test stands apart from its class, so that it is no edit of its neighbours.
        tests = [n for n in node.body if isinstance(n, Definition) and n.name.startswith("test")]
        node.body = [inner for inner in node.body if inner not in tests]
        yield node.name, node
        yield from ((f"{node.name}.{test.name}", test) for test in tests)
    elif isinstance(node, Definition):
        yield node.name, node
    else:
        inside = list(ast.walk(node))
        names = [n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        names += [n.name for n in inside if isinstance(n, Definition | ast.ClassDef)]
        yield from ((name, node) for name in names or [""])
