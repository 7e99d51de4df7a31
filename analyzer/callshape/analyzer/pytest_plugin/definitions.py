"""What a file of tests defines. Parsing is slow, so the answer is kept until the file changes."""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import msgspec
from msgspec import Struct

from callshape.analyzer.core import files
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.regression import syntax

Origin = tuple[str, str]  # a module, and a name in it or "" for the module itself


class Definition(Struct, frozen=True, array_like=True):
    digest: str = ""  # of its code, if it has any
    mentions: frozenset[str] = frozenset()  # the names in that code
    imports: tuple[Origin, ...] = ()


Definitions = dict[str, Definition]  # "" stands for the statements that define nothing


class _Kept(Struct):
    key: str
    definitions: Definitions


def read(file: Path, package: str, store: Path) -> Definitions:
    source = syntax.source_of(file)
    key = hashlib.blake2s(_method() + package.encode() + b"\0" + source).hexdigest()
    place = store / f"{syntax.digest([str(file)], 16)}.json"
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        if (kept := msgspec.json.decode(place.read_bytes(), type=_Kept)).key == key:
            return kept.definitions
    found = _definitions(syntax.parse(source), package)
    with suppress(OSError, CallshapeError):
        files.write(place, msgspec.json.encode(_Kept(key, found)))
    return found


@cache
def _method() -> bytes:
    """What another callshape or another Python has kept does not count."""
    code = (syntax.source_of(Path(file)) for file in (__file__, syntax.__file__))
    return hashlib.blake2s(b"".join([sys.version.encode(), *code])).digest()


def _definitions(module: ast.Module, package: str) -> Definitions:
    texts, imports = defaultdict[str, list[str]](list), defaultdict[str, list[Origin]](list)
    for statement in module.body:
        for name, origin in _imported(statement, package):
            imports[name].append(origin)
        for names, node in _defined(statement):
            text = syntax.words([node])
            for name in names:
                texts[name] += text
    return {name: _definition(texts[name], imports[name]) for name in [*texts, *imports]}


def _definition(text: list[str], imports: list[Origin]) -> Definition:
    mentions = frozenset(word for word in set(text) if not word.startswith(("=", "(", ")")))
    return Definition(syntax.digest(text) if text else "", mentions, tuple(imports))


def _imported(node: ast.stmt, package: str) -> Iterator[tuple[str, Origin]]:
    if isinstance(node, ast.Import):
        yield from ((alias.asname or alias.name, (alias.name, "")) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((alias.asname or alias.name, (module, alias.name)) for alias in node.names)


def _defined(node: ast.stmt) -> Iterator[tuple[list[str], ast.AST]]:
    if isinstance(node, ast.ClassDef):
        # Each test stands apart from its class, so that it is no edit of its neighbours.
        tests = [n for n in node.body if isinstance(n, syntax.Def) and n.name.startswith("test")]
        node.body = [inner for inner in node.body if inner not in tests]
        yield [node.name], node
        yield from (([f"{node.name}.{test.name}"], test) for test in tests)
    elif isinstance(node, syntax.Def):
        yield [node.name], node
    elif not isinstance(node, ast.Import | ast.ImportFrom):
        inside = list(ast.walk(node))
        names = [n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        names += [n.name for n in inside if isinstance(n, syntax.Def | ast.ClassDef)]
        yield names or [""], node
