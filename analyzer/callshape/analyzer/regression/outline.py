"""An outline of the source: enough to tell which functions were edited, and in what way.

A unit is a function or method with all that is nested in it. What is left of a module, such as
its constants and the fields of its classes, is the unit `module:<module>`.
"""

import ast
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from callshape.analyzer.core.names import is_private
from callshape.analyzer.core.traces import Site
from callshape.analyzer.regression.syntax import Def, callee, digest, parse, source_of, words

MODULE = "<module>"

# A mark is one of these letters, then a digest of the callee's name or of the condition.
COMMAND = "c"  # a call whose result is not used
QUERY = "q"  # any other call
LOGIC = "i"  # a condition, a loop or a jump
STORE = "s"  # a way to fill a container without calling it
ASSIGN = "a"  # to an attribute

_JUMPS = (ast.Break, ast.Continue, ast.Raise, ast.ExceptHandler, ast.With, ast.AsyncWith)
_BUILDERS = (ast.comprehension, ast.AugAssign, ast.List, ast.Dict, ast.Set, ast.Yield)


class Code(Struct, frozen=True, array_like=True):
    text: str  # a digest of the unit
    shape: str  # the same without its local and private names
    marks: tuple[str, ...]  # sorted
    site: Site | None = None  # neither this nor `end` is in a baseline
    end: int = 0


def unit_of(function: str, code: Container[str]) -> str:
    unit = function.partition(".<locals>")[0]
    return unit if unit in code else f"{function.partition(':')[0]}:{MODULE}"


def component_of(function: str) -> str:
    module, _, name = function.partition(".<locals>")[0].partition(":")
    holder = name.rpartition(".")[0]
    return f"{module}:{holder}" if holder else module


def call_mark(kind: str, name: str) -> str:
    return kind + digest(["_" if is_private(name) else name], 4)


def outline(sources: Mapping[str, str], root: Path) -> dict[str, Code]:
    """The units of some modules, given the file of each."""
    code: dict[str, Code] = {}
    for module, file in sources.items():
        units: dict[str, list[ast.AST]] = defaultdict(list)
        units[MODULE] = [_without_functions(parse(source_of(root / file)), "", units)]
        code |= {f"{module}:{name}": _code(nodes, file) for name, nodes in units.items()}
    return code


def _without_functions(node: ast.AST, scope: str, units: dict[str, list[ast.AST]]) -> ast.AST:
    """Move the functions under a node to `units`."""
    if isinstance(node, ast.ClassDef):
        scope += f"{node.name}."
    for field in ("body", "handlers", "orelse", "finalbody", "cases"):
        rest = []
        for child in getattr(node, field, ()):
            if isinstance(child, Def):
                units[scope + child.name].append(child)
                child.name = ""  # a new name is no edit
            elif not _is_bookkeeping(child):
                rest.append(_without_functions(child, scope, units))
        setattr(node, field, rest)
    return node


def _is_bookkeeping(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return getattr(node.targets[0], "id", "") in ("__all__", "__version__")
    return isinstance(node, ast.Import | ast.ImportFrom)


def _code(nodes: list[ast.AST], file: str) -> Code:
    inside = [inner for node in nodes for inner in ast.walk(node)]
    local = {n.id for n in inside if type(n) is ast.Name and type(n.ctx) is ast.Store}
    local |= {n.arg for n in inside if type(n) is ast.arg}
    text = words(nodes)
    site = Site(file, getattr(nodes[0], "lineno", 1))
    marks = tuple(sorted(_marks(inside, local)))
    end = getattr(nodes[-1], "end_lineno", 0)
    return Code(digest(text), digest(_blanked(text, local)), marks, site, end)


def _blanked(text: list[str], local: set[str]) -> list[str]:
    return ["_" if word in local or is_private(word) else word for word in text]


def _marks(nodes: list[ast.AST], local: set[str]) -> Iterator[str]:
    """Each node comes before those within it."""
    unused, last = set[ast.AST](), set[ast.AST]()
    for node in nodes:
        if isinstance(node, ast.Expr) or (isinstance(node, ast.Await) and node in unused):
            unused.add(node.value)
        elif isinstance(node, Def):
            last.add(node.body[-1])
        elif isinstance(node, ast.Call):
            yield call_mark(COMMAND if node in unused else QUERY, callee(node))
        elif isinstance(node, ast.If | ast.IfExp | ast.While):
            yield LOGIC + digest(_blanked(words([node.test]), local), 4)
        elif isinstance(node, ast.For | ast.AsyncFor):
            yield LOGIC + digest(_blanked(words([node.iter]), local), 4)
        elif isinstance(node, _JUMPS) or (isinstance(node, ast.Return) and node not in last):
            yield LOGIC + digest([type(node).__name__], 4)
        elif isinstance(node, _BUILDERS) or _is_item_store(node):
            yield STORE
        elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            yield ASSIGN


def _is_item_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
