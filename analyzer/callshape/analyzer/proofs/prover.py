"""Searches for a proof of each lemma in a file, with models mined from the other proofs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec import Struct

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.proofs.coqtop import Coqtop, coqtop_for
from callshape.analyzer.proofs.corpus import advance, open_proof, watch
from callshape.analyzer.proofs.goals import Goal
from callshape.analyzer.proofs.guide import Guide, Lesson, Library, lesson
from callshape.analyzer.proofs.lemma import Lemma, Replacement
from callshape.analyzer.proofs.rewriting import breakages, rewritten
from callshape.analyzer.readers.coq import steps, trace
from callshape.analyzer.readers.coq_script import Proof, Script, parse

# Proofs are dealt into folds, and each fold's model is mined from all the other folds.
FOLDS = 16

Progress = Callable[[str], AbstractContextManager[object]]


class Outcome(Struct, frozen=True):
    name: str
    line: int
    proved: bool
    proof: str | None
    steps: int | None
    original_steps: int | None  # None if it was admitted
    shorter: bool
    reason: str | None  # why it is not proved


class Result(Struct, frozen=True):
    lemmas: Sequence[Outcome]
    source: bytes  # the file with the found proofs


def load(path: Path) -> Script:
    # Bytes that are no UTF-8 can stand in comments, and go back into the copy as they were.
    return parse(path.read_bytes().decode(errors="surrogateescape"), str(path))


def prove(
    script: Script,
    seconds: float,
    options: MineOptions,
    wanted: Callable[[str], bool] = lambda name: True,
    progress: Progress = nullcontext,
) -> Result:
    path, proofs = Path(script.name), _outermost(script)
    if not (targets := [proof for proof in proofs if wanted(proof.name)]):
        raise CallshapeError(f"{path} has no {'such lemma' if proofs else 'proofs by tactics'}")
    with coqtop_for(path) as coq:
        with progress("Replaying the proofs"):
            prover = _Prover(coq, script, proofs, options)
        for number, proof in enumerate(targets, 1):
            with progress(f"{number}/{len(targets)}, {len(prover.found)} proved: {proof.name}"):
                prover.attempt(proof, seconds)
        with progress("Checking the found proofs together"):
            for proof, objection in list(breakages(coq, script, prover.found)):
                del prover.found[proof]
                prover.reasons[proof] = f"a proof was found, but {objection}"
    source = rewritten(script, prover.found).encode(errors="surrogateescape")
    return Result([prover.outcome(proof) for proof in targets], source)


def _outermost(script: Script) -> list[Proof]:
    """A proof inside another is a part of that one."""
    proofs: list[Proof] = []
    for proof in sorted(script.proofs, key=lambda proof: proof.statement):
        if not proofs or proof.statement > proofs[-1].last:
            proofs.append(proof)
    return proofs


class _Prover:
    def __init__(
        self, coq: Coqtop, script: Script, proofs: Sequence[Proof], options: MineOptions
    ) -> None:
        self._coq, self._script, self._options = coq, script, options
        self._folds = {proof: number % FOLDS for number, proof in enumerate(proofs)}
        self._statements: dict[Proof, Goal] = {}
        self._lessons: dict[Proof, Lesson] = {}
        self._guides: dict[int, Guide | None] = {}
        self.found: dict[Proof, Replacement] = {}
        self.reasons: dict[Proof, str] = {}
        for proof in proofs:
            self._study(proof)
        advance(coq, script, len(script.sentences))

    def _study(self, proof: Proof) -> None:
        if goal := open_proof(self._coq, self._script, proof):
            self._statements[proof] = goal
        if proof.ending != "Admitted" and (uses := watch(self._coq, self._script, proof)):
            self._lessons[proof] = lesson(proof.name, uses)

    def _guide(self, fold: int) -> Guide | None:
        if fold not in self._guides:
            others = [each for proof, each in self._lessons.items() if self._folds[proof] != fold]
            names = {proof.name for proof in self._folds}
            self._guides[fold] = Guide(others, names, self._options) if others else None
        return self._guides[fold]

    def attempt(self, proof: Proof, seconds: float) -> None:
        if proof.ending == "Defined" and not proof.theorem:
            self.reasons[proof] = "a definition, which another body would change"
        elif proof not in self._statements:
            self.reasons[proof] = "it does not start with one goal for Ltac"
        elif not (guide := self._guide(self._folds[proof])):
            self.reasons[proof] = "there are no other proofs to learn from"
        else:
            admitted = {
                p.name for p in self._folds if p.ending == "Admitted" and p not in self.found
            }
            earlier = {
                p.name: goal
                for p, goal in self._statements.items()
                if p.last < proof.statement and p.name not in admitted and " " not in p.name
            }
            lemma = Lemma(self._coq, self._script, proof, admitted)
            if replacement := lemma.search(guide, Library(earlier), seconds):
                self.found[proof] = replacement
            elif lemma.objection:
                self.reasons[proof] = f"a proof was found, but {lemma.objection}"

    def outcome(self, proof: Proof) -> Outcome:
        line = self._script.sentences[proof.statement].line
        before = None if proof.ending == "Admitted" else len(trace(self._script, proof).events)
        if not (found := self.found.get(proof)):
            reason = self.reasons.get(proof, "no proof found")
            return Outcome(proof.name, line, False, None, None, before, False, reason)
        count = sum(len(steps(text)) for text in found.sentences[1:-1] if text.endswith("."))
        shorter = before is not None and count < before
        return Outcome(proof.name, line, True, "\n".join(found.lines), count, before, shorter, None)
