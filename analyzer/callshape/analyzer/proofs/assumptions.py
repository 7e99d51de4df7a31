"""What a proof rests on. A found proof must not make its lemma say less than it did."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from callshape.analyzer.proofs.coqtop import Coqtop
from callshape.analyzer.readers.coq_script import NAME, Script

_ENTRY = re.compile(rf"^({NAME})\s+:(=?)\s(.*?)(?=^{NAME}\s|\Z)", re.MULTILINE | re.DOTALL)
_ANYTHING = re.compile(r"False|forall [({]?(\w+) : (?:Prop|Set|Type)[)}]?, \1")
_MODULE = re.compile(
    rf"Module (?P<type>Type )?(?:Import |Export )?(?P<name>{NAME}) ?(?P<parameter>\()?"
)
_CONSTRAINT = re.compile(rf"with (?:Definition|Module) {NAME} ?:=")


class Assumptions(NamedTuple):
    variables: Sequence[str]  # of the open sections
    axioms: dict[str, str]  # with their statements; admitted lemmas and module parameters too


def assumptions(coq: Coqtop, lemma: str) -> Assumptions:
    variables, _, axioms = coq.ask(f"Print Assumptions {lemma}.").text.partition("Axioms:\n")
    return Assumptions(
        [name for name, _, _ in _ENTRY.findall(variables)],
        {name: " ".join(type.split()) for name, _, type in _ENTRY.findall(axioms)},
    )


def cheats(found: Assumptions, admitted: Container[str]) -> set[str]:
    """The axioms that amount to giving up: admitted lemmas, and those that prove anything."""
    return {
        name
        for name, statement in found.axioms.items()
        if name.rpartition(".")[2] in admitted or _ANYTHING.fullmatch(statement)
    }


def is_parametric(script: Script, index: int) -> bool:
    """Whether a sentence is in a functor or module type, whose parameters Coq calls axioms."""
    opened: list[tuple[str, bool]] = []
    for sentence in script.sentences[:index]:
        module = _MODULE.match(sentence.text)
        if module and ":=" not in _CONSTRAINT.sub("", sentence.text):
            opened.append((module["name"], bool(module["type"] or module["parameter"])))
        elif sentence.text.startswith("End "):
            opened = [entry for entry in opened if entry[0] != sentence.text[4:].rstrip(" .")]
    return any(parametric for _, parametric in opened)
