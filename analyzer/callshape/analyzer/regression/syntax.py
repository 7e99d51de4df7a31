"""Digests of source code that layout, comments, annotations and Python's version leave alone."""

import ast
import hashlib
import warnings
from collections.abc import Iterable
from pathlib import Path

Def = ast.FunctionDef | ast.AsyncFunctionDef

# Calls whose results differ from run to run.
ERRATIC = frozenset(
    """choice choices getrandbits monotonic monotonic_ns now perf_counter randint random randrange
    sample shuffle sleep time time_ns today uniform urandom utcnow uuid1 uuid4""".split()
)

_UNSAID = frozenset(
    "annotation ctx is_lazy kind returns type_comment type_ignores type_params".split()
)
_FIELDS: dict[type, list[str]] = {}


def digest(parts: Iterable[str], length: int = 8) -> str:
    text = "\0".join(parts).encode(errors="backslashreplace")
    return hashlib.blake2s(text).hexdigest()[:length]


def source_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def parse(source: bytes) -> ast.Module:
    """A file that cannot be read or parsed cannot have run, so it counts as empty."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError, ValueError, RecursionError:
        return ast.Module([], [])


def words(nodes: Iterable[ast.AST]) -> list[str]:
    """The nodes written out. Only the identifiers among the words are valid identifiers."""
    found: list[str] = []
    todo: list[object] = [*reversed([*nodes])]
    while todo:
        node = todo.pop()
        if isinstance(node, str):
            found.append(node)
        elif isinstance(node, ast.Name):
            found.append(node.id)
        elif isinstance(node, ast.Constant):
            found.append(f"={node.value!a}" if type(node.value) is not int else f"={node.value:x}")
        elif isinstance(node, ast.AST):
            _open(node, found, todo)
        else:
            found.append(f"={node}")
    return found


def _open(node: ast.AST, found: list[str], todo: list[object]) -> None:
    kind = type(node)
    if kind is ast.Expr and isinstance(getattr(node, "value", None), ast.Constant):  # a docstring
        return
    if kind not in _FIELDS:
        _FIELDS[kind] = [field for field in reversed(kind._fields) if field not in _UNSAID]
    found.append("(Assign" if kind is ast.AnnAssign else f"({kind.__name__}")
    todo.append(")")
    for field in _FIELDS[kind]:
        value = getattr(node, field, None)
        if kind is ast.JoinedStr:  # some versions leave empty pieces in an f-string
            value = [part for part in value or () if getattr(part, "value", None) != ""]
        if type(value) is list:
            todo += reversed(value)
            if value and field in ("orelse", "finalbody"):
                todo.append(f"({field}")
        elif value is not None and field != "simple":
            todo.append(value)


def callee(call: ast.Call) -> str:
    """The last word of what is called."""
    name: str = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    return name
