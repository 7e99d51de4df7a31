"""Goals as Coq prints them, and the features by which they are compared."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from callshape.analyzer.readers.coq_script import NAME

SHOW = "callshape_show"
# To be run inside a proof. SHOW then prints each goal: its hypotheses, then its conclusion.
PREPARE = (
    "Set Printing Depth 200.",
    "Set Printing Width 10000.",
    f"""Ltac {SHOW} := lazymatch goal with |- ?G =>
        try (match reverse goal with H : ?T |- _ =>
            let s := type of T in idtac "@h" H s "@" T; fail end);
        idtac "@g" G end.""",
)

_TOKEN = re.compile(rf"{NAME}|\d+|[^\w\s(),]+")
_SCOPE = re.compile(r"%\w+")
_QUANTIFIED = re.compile(r"\(?forall ([^,]*),")
_BINDER = re.compile(r"([\w' ]+) : ((?:[^()]|\([^()]*\))*)")
_CONNECTIVES = "<->", "\\/", "/\\", "exists", "~", "<>", "="  # loosest first
_KEYWORDS = {"forall", "exists", "fun", "fix", "match", "with", "end", "if", "then", "else", "let"}
_EXISTENTIAL = re.compile(r"(?<![\w=<>])\?[^\W\d]")


class Local(NamedTuple):
    """A variable or a hypothesis."""

    name: str
    type: str
    is_fact: bool = False


class Kind(NamedTuple):
    """What a local is, whatever its name."""

    is_fact: bool
    head: str  # a variable's type constructor, or a fact's main connective
    conditional: bool = False  # it has premises or arguments
    inductive: bool = False  # an induction hypothesis


class Goal(Struct, frozen=True, dict=True, cache_hash=True):
    context: tuple[Local, ...]
    conclusion: str

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Every name that a tactic can mention: the context, then what the goal quantifies."""
        quantified = _QUANTIFIED.match(self.conclusion)
        binders = _BINDER.findall(quantified[1]) if quantified else []
        bound = [Local(name, type) for names, type in binders for name in names.split()]
        types = {local.name for local in (*self.context, *bound) if local.type in ("Type", "Set")}
        kinds = {local.name: _kind(local) for local in (*self.context, *bound)}
        return {n: k._replace(head="_") if k.head in types else k for n, k in kinds.items()}

    @cached_property
    def words(self) -> frozenset[str]:
        """The tokens of the conclusion."""
        return frozenset(tokens(self.conclusion))

    @cached_property
    def fact_words(self) -> frozenset[str]:
        return frozenset(t for local in self.context if local.is_fact for t in tokens(local.type))

    @cached_property
    def constants(self) -> frozenset[str]:
        """The global names in the goal's statements, but for the types of its variables."""
        types = {kind.head for kind in self.kinds.values()}
        words = (self.words | self.fact_words) - self.kinds.keys() - types - _KEYWORDS
        return frozenset(word for word in words if word[0].isalpha())

    @cached_property
    def features(self) -> frozenset[str]:
        """The goal's symbols and their pairs, with each variable standing for its type."""
        words = self._anonymous(self.conclusion)
        found = {*words, *map(" ".join, pairwise(["^", *words]))}
        found.add(f"|- {_kind(Local('', self.conclusion, True))}")
        for local in self.context:
            if local.is_fact:
                found.add(f"{self.kinds[local.name]}")
                found.update(f"h {word}" for word in self._anonymous(local.type))
                found.update(["assumed"] if local.type == self.conclusion else [])
        return frozenset(found)

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """The same for goals that differ only in the names of their context."""
        numbers = {local.name: f"#{n}" for n, local in enumerate(self.context)}
        texts = *(local.type for local in self.context), self.conclusion
        return tuple(re.sub(NAME, lambda m: numbers.get(m[0], m[0]), text) for text in texts)

    @property
    def has_existentials(self) -> bool:
        texts = *(local.type for local in self.context), self.conclusion
        return any("?" in text and _EXISTENTIAL.search(text) for text in texts)

    def _anonymous(self, text: str) -> list[str]:
        return [f"'{self.kinds[t].head}" if t in self.kinds else t for t in tokens(text)]


def read_goals(messages: Iterable[str]) -> Iterator[Goal]:
    """The goals that SHOW has printed."""
    context = []
    for message in messages:
        mark, _, rest = message.partition(" ")
        if mark == "@h":
            head, _, type = rest.partition(" @ ")
            context.append(Local(head.split()[0], type, head.endswith(" Prop")))
        elif mark == "@g":
            yield Goal(tuple(context), rest)
            context = []


@lru_cache(maxsize=10_000)
def tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(_SCOPE.sub("", text)))


def _kind(local: Local) -> Kind:
    words = tokens(local.type) or ("",)
    conditional = "->" in words or words[0] == "forall"
    if not local.is_fact:
        return Kind(False, "->" if conditional else words[0], conditional)
    outer = _outer_words(local.type)
    result = outer[max((n + 1 for n, word in enumerate(outer) if word == "->"), default=0) :]
    head = next((word for word in _CONNECTIVES if word in result), "")
    return Kind(True, head, conditional, local.name.startswith("IH"))


@lru_cache(maxsize=10_000)
def _outer_words(term: str) -> list[str]:
    """The words of a printed term that no parentheses enclose, but for its own."""
    depth, words = 0, []
    for word in re.findall(r"[()]|[^\s()]+", term):
        depth += (word == "(") - (word == ")")
        if depth <= 1 and word not in "()":
            words.append(word)
    return words
