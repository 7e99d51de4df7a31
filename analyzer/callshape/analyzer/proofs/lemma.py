"""Finds a proof of one lemma that can take the place of its own."""

import re
from collections.abc import Container, Sequence
from functools import cached_property
from typing import NamedTuple

from callshape.analyzer.proofs.assumptions import Assumptions, assumptions, cheats, is_parametric
from callshape.analyzer.proofs.coqtop import Coqtop
from callshape.analyzer.proofs.corpus import advance, open_proof
from callshape.analyzer.proofs.guide import Guide, Library
from callshape.analyzer.proofs.probes import Prober
from callshape.analyzer.proofs.search import Search
from callshape.analyzer.proofs.trees import Tree, shortened
from callshape.analyzer.readers.coq_script import NAME, Proof, Script, parse

_CHECK_SECONDS = 30
_USING = re.compile(r"Proof\b.*?\b(using\b.*?)(?: with .*)?\.$")


class Replacement(NamedTuple):
    header: str
    lines: Sequence[str]
    ending: str
    axioms: frozenset[str] = frozenset()

    @property
    def sentences(self) -> list[str]:
        body = parse("\n".join(self.lines), "").sentences
        return [self.header, *(sentence.text for sentence in body), self.ending]


class Lemma:
    def __init__(self, coq: Coqtop, script: Script, proof: Proof, admitted: Container[str]) -> None:
        """`admitted` are the names of the file's lemmas that nothing proves."""
        self._coq, self._script, self._proof, self._admitted = coq, script, proof, admitted
        self._name = ""
        self.objection = ""  # to the last proof that was found

    def search(self, guide: Guide, library: Library, seconds: float) -> Replacement | None:
        if not (goal := open_proof(self._coq, self._script, self._proof)):
            return None
        self._name, prober = self._coq.proof, Prober(self._coq, seconds)
        while tree := Search(prober, guide, library, goal).run():
            tree = shortened(tree, prober.proves)
            verdict = self._judge(tree)
            if isinstance(verdict, Replacement):
                return verdict
            prober.hopeless |= _suspects(tree, verdict)
            open_proof(self._coq, self._script, self._proof)
        return None

    def _judge(self, tree: Tree) -> Replacement | set[str]:
        """The proof as it is to be written or, if it will not do, the names that are to blame."""
        replacement = Replacement(self._header(), tree.lines(), self._ending())
        if not self._accepts(replacement):
            return set()
        found = assumptions(self._coq, self._name)
        if extra := self._unwarranted(found):
            self.objection = f"it assumes {', '.join(sorted(extra))}"
            return extra
        replacement = replacement._replace(axioms=frozenset(found.axioms))
        if self._proof.ending == "Admitted" or replacement.header != "Proof.":
            return replacement
        if set(found.variables) != set(variables := self._original.variables):
            # Once the section ends, the lemma must take the same arguments as before.
            replacement = replacement._replace(header=f"Proof using {' '.join(variables)}.")
            return replacement if self._accepts(replacement) else set()
        return replacement

    def _header(self) -> str:
        using = _USING.match(self._script.sentences[self._proof.statement + 1].text)
        return f"Proof {using[1]}." if using else "Proof."

    def _ending(self) -> str:
        admitted = self._proof.ending == "Admitted"
        return "Qed." if admitted else self._script.sentences[self._proof.last].text

    def _accepts(self, replacement: Replacement) -> bool:
        advance(self._coq, self._script, self._proof.statement + 1)
        for sentence in replacement.sentences:
            if not (reply := self._coq.run(sentence, _CHECK_SECONDS)).accepted:
                self.objection = f"Coq rejects it: {reply.error[:120]}"
                return False
        return True

    def _unwarranted(self, found: Assumptions) -> set[str]:
        """What the found proof assumes, and has no right to."""
        if self._proof.ending == "Admitted" or not (found.variables or found.axioms):
            return cheats(found, self._admitted)
        axioms = set(found.axioms)
        if axioms and is_parametric(self._script, self._proof.statement):
            axioms = cheats(found, self._admitted)
        return {*found.variables, *axioms} - {*self._original.variables, *self._original.axioms}

    @cached_property
    def _original(self) -> Assumptions:
        advance(self._coq, self._script, self._proof.last + 1)
        return assumptions(self._coq, self._name)


def _suspects(tree: Tree, names: set[str]) -> set[str]:
    """The tactics to do without next time: those that use the names, or else that end a goal."""
    naming = {node.tactic for node in tree.nodes() if names & {*re.findall(NAME, node.tactic)}}
    return naming or {node.tactic for node in tree.nodes() if not node.branches}
