"""Puts found proofs in the place of the originals, unless the rest of the file needs those."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from callshape.analyzer.proofs.coqtop import Coqtop
from callshape.analyzer.proofs.lemma import Replacement
from callshape.analyzer.readers.coq_script import Proof, Script

_SENTENCE_SECONDS = 120  # a tactic can loop on what a changed `Defined` unfolds to


def breakages(
    coq: Coqtop, script: Script, found: Mapping[Proof, Replacement]
) -> Iterator[tuple[Proof, str]]:
    """The found proofs that have to go for Coq to accept the file, each with the reason."""
    kept = sorted(found, key=lambda proof: proof.statement)

    def failure(proofs: Sequence[Proof], end: int) -> int | None:
        numbered = list(_sentences(script, {proof: found[proof] for proof in proofs}))
        texts = [text for index, text in numbered if index <= end]
        reply = coq.reach(texts, _SENTENCE_SECONDS)
        return None if reply.accepted else numbered[len(coq.accepted)][0]

    while kept and (broken := failure(kept, len(script.sentences))) is not None:
        # With none of the found proofs the file is sound, so one of them tips it over.
        suspects = sum(proof.statement < broken for proof in kept)
        first = bisect_left(
            range(suspects - 1), True, key=lambda n: failure(kept[: n + 1], broken) is not None
        )
        culprit = kept.pop(first)
        yield culprit, f"it would break line {script.sentences[broken].line}"
        yield from _drop_dependants(culprit, kept, found)


def _drop_dependants(
    culprit: Proof, kept: list[Proof], found: Mapping[Proof, Replacement]
) -> Iterator[tuple[Proof, str]]:
    """If a lemma stays admitted after all, no found proof may rest on it."""
    admitted = {culprit.name} if culprit.ending == "Admitted" else set()
    for proof in list(kept):
        if needed := admitted & {name.rpartition(".")[2] for name in found[proof].axioms}:
            kept.remove(proof)
            admitted.add(proof.name)
            yield proof, f"it assumes {', '.join(sorted(needed))}"


def _sentences(script: Script, found: Mapping[Proof, Replacement]) -> Iterator[tuple[int, str]]:
    """The new file's sentences, each with the index of the old one that it stands for."""
    endings = {proof.last: replacement for proof, replacement in found.items()}
    gone = {index for proof in found for index in proof.body}
    for index, sentence in enumerate(script.sentences):
        if index in endings:
            yield from ((index, text) for text in endings[index].sentences)
        elif index not in gone:
            yield index, sentence.text


def rewritten(script: Script, found: Mapping[Proof, Replacement]) -> str:
    """The source with the found proofs, and everything around them as it was."""
    source, pieces, done = script.source, list[str](), 0
    newline = "\r\n" if "\r\n" in source else "\n"
    for proof in sorted(found, key=lambda proof: proof.statement):
        header, lines, ending, _ = found[proof]
        start = script.sentences[proof.statement + 1].start
        indent = _indent(source, start)
        block = [header, *(f"  {line}" for line in lines), ending]
        pieces += source[done:start], f"{newline}{indent}".join(block)
        done = script.sentences[proof.last].end
    return "".join(pieces) + source[done:]


def _indent(source: str, offset: int) -> str:
    line = source[source.rfind("\n", 0, offset) + 1 : offset]
    return line.removesuffix(line.lstrip(" \t"))
