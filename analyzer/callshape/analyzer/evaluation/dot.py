"""Reads a reference automaton from Graphviz's DOT language."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError

_TOKEN = re.compile(
    r"""
    \s+ | //.* | \#.* | /\*[\s\S]*?\*/
    | (?P<quoted> "(?:[^"\\]|\\[\s\S])*" )
    | (?P<markup> <(?:[^<>]|<[^<>]*>)*> )
    | (?P<bare> -?(?:[\w.]|[^\x00-\x7f])+ )
    | (?P<sign> -> | -- | \S )
    """,
    re.VERBOSE,
)
_KEYWORDS = {"strict", "digraph", "graph", "subgraph", "node", "edge"}
_UNSEEN_SHAPES = {"none", "point", "plain", "plaintext"}
DEEPEST = 50

Attributes = dict[str, str]


def read_dot(path: Path) -> Automaton:
    """Edge labels are events, an unseen node points to the start, and double circles accept.

    Without such a node the first state is the start; without double circles all states accept.
    """
    try:
        graph = _Graph(path.read_text("utf-8-sig", errors="replace"))
        return _automaton(graph.nodes, graph.edges)
    except ValueError as error:
        raise CallshapeError(f"{path} is not a reference automaton: {error}") from error


def _automaton(nodes: dict[str, Attributes], edges: list[tuple[str, str, Attributes]]) -> Automaton:
    targets = {target for _, target, _ in edges}
    moves = [(source, a["label"], target, 0) for source, target, a in edges if a.get("label")]
    pointers = [(source, target) for source, target, a in edges if not a.get("label")]
    for source, target in pointers:
        if source in targets or not _is_unseen(source, nodes[source]):
            raise ValueError(f"the edge {source} -> {target} has no label")
    if not moves:
        raise ValueError("it has no labelled edges")
    starts = {target for _, target in pointers} or {moves[0][0]}
    if len(starts) > 1:
        raise ValueError(f"it has {len(starts)} start states")
    accepting = [name for name, attributes in nodes.items() if _is_double(attributes)] or nodes
    automaton = Automaton.build(starts.pop(), dict.fromkeys(accepting, 0), moves)
    if not automaton.accepting:
        raise ValueError("no path leads from its start to an accepting state")
    return automaton


def _is_unseen(name: str, attributes: Attributes) -> bool:
    return (
        name.strip("_").lower().startswith(("start", "init"))
        or attributes.get("shape") in _UNSEEN_SHAPES
        or "invis" in attributes.get("style", "")
        or not attributes.get("label", name).strip()
    )


def _is_double(attributes: Attributes) -> bool:
    return attributes.get("shape", "").startswith("double") or attributes.get("peripheries") == "2"


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each token's kind, which is `name` or else the keyword or sign itself, and its text."""
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token["quoted"]:
            plain = re.sub(r'\\(["\\])|\\\n', lambda escape: escape[1] or "", word[1:-1])
            yield "name", html.unescape(plain)
        elif token["markup"]:
            yield "name", html.unescape(re.sub("<[^<>]*>", "", word[1:-1]))
        elif token["bare"] and word.lower() not in _KEYWORDS:
            yield "name", word
        elif token.lastgroup and word != ";":
            yield word.lower(), word


class _Graph:
    def __init__(self, text: str) -> None:
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[tuple[str, str, Attributes]] = []
        self._todo = [("end", "the end of the file"), *reversed(list(_tokens(text)))]
        self._take("strict")
        if self._take("digraph") is None:
            raise ValueError("it is neither a callshape model nor a DOT `digraph`")
        self._take("name")
        self._block({"node": {}, "edge": {}, "graph": {}}, depth=0)
        self._need("end")

    def _take(self, kind: str) -> str | None:
        return self._todo.pop()[1] if self._todo[-1][0] == kind else None

    def _need(self, kind: str) -> str:
        if (text := self._take(kind)) is None:
            raise ValueError(f"{self._todo[-1][1]} comes where it should not")
        return text

    def _block(self, outer: dict[str, Attributes], depth: int) -> list[str]:
        """Read `{ statements }`, and return the nodes that it names."""
        if depth > DEEPEST:
            raise ValueError(f"its subgraphs nest more than {DEEPEST} deep")
        defaults, named = {kind: dict(values) for kind, values in outer.items()}, []
        self._need("{")
        while not self._take("}"):
            if (kind := self._todo[-1][0]) in defaults:
                self._take(kind)
                defaults[kind] |= self._attributes()
            elif kind == "name" and self._todo[-2][0] == "=":
                self._setting()
            else:
                named += self._statement(defaults, depth)
        return named

    def _statement(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        chain = [self._ends(defaults, depth)]
        while self._take("->"):
            chain.append(self._ends(defaults, depth))
        attributes = self._attributes()
        for sources, targets in pairwise(chain):
            self.edges += [(*e, defaults["edge"] | attributes) for e in product(sources, targets)]
        for name in chain[0] if len(chain) == 1 else ():
            self.nodes[name] |= attributes
        return [name for names in chain for name in names]

    def _ends(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        if self._take("subgraph"):
            self._take("name")
        if self._todo[-1][0] == "{":
            return self._block(defaults, depth + 1)
        names: list[str] = []
        while not names or self._take(","):
            names.append(self._need("name"))
            self.nodes.setdefault(names[-1], dict(defaults["node"]))
            while self._take(":"):
                self._need("name")  # a port
        return names

    def _attributes(self) -> Attributes:
        attributes: Attributes = {}
        while self._take("["):
            while not self._take("]"):
                attributes |= self._setting()
                self._take(",")
        return attributes

    def _setting(self) -> Attributes:
        name = self._need("name")
        self._need("=")
        return {name: self._need("name")}
