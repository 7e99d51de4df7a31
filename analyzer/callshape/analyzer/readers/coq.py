"""Coq proofs as traces, after Gransden, Walkinshaw and Raman (CICM 2014, section 3.1).

Each proof step is an event that is named after its method, with `0` appended if it has no
parameters. The parameters are the values `p1`, `p2`, ..., and `;` is the last of them if the
next step is chained to this one. The paper leaves branches open: here `a; [b | c]` reads as
`a. b. c.`, which is what it does.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from callshape.analyzer.core.traces import Site, Trace, Values
from callshape.analyzer.readers.coq_script import NAME, SELECTOR, STRING, Proof, Script, parse

_TOKEN = re.compile(rf"{STRING}|{NAME}|\|\||\|-|\S")
_OPENERS = {"(", "[", "{", "match", "lazymatch", "multimatch"}
_CLOSERS = {")", "]", "}", "end"}
_CLAUSES = {"in", "with", "as", "using", "at", "by", "eqn", "into", "until", "after", "before"}
_TACTICALS = {"try", "now", "repeat", "progress", "do", "abstract", "once", "intuition", "let"}
_ARROWS = {"<-", "->"}
_DEEPEST = 20  # brackets below this depth stay one step, which keeps reading linear


class Step(NamedTuple):
    text: str  # as written: `rewrite <- H`
    chained: bool = False  # a `;` follows

    @property
    def method(self) -> str:
        return name[0] if (name := re.search(NAME, self.text)) else self.text

    @property
    def parameters(self) -> list[str]:
        if not self.text.startswith(self.method):
            return [self.text]
        rest = self.text.removeprefix(self.method).strip()
        whole = self.method in _TACTICALS or self.method in _OPENERS
        return [_bare(part) for part in ([rest] if whole else _parameters(rest)) if part]

    @property
    def event(self) -> str:
        return self.method if self.parameters else f"{self.method}0"

    @property
    def values(self) -> Values:
        return {f"p{n}": p for n, p in enumerate(self.parameters + [";"] * self.chained, 1)}

    def singles(self) -> list[Step]:
        """`rewrite a, b in H` as `rewrite a in H` and `rewrite b in H`; none without a list."""
        clauses = (token.start() for token in _outer(self.text) if token[0] in _CLAUSES)
        end = next(clauses, len(self.text))
        items = _split(self.text[:end].removeprefix(self.method), ",")
        if len(items) < 2 or self.method in _TACTICALS:
            return []
        return [Step(f"{self.method} {item} {self.text[end:]}".strip()) for item in items]


def read(path: Path) -> Iterator[Trace]:
    """One trace for each finished tactic proof, with the id `path:lemma`."""
    script = parse(path.read_text("utf-8-sig", errors="replace"), str(path))
    for proof in script.proofs:
        if proof.ending != "Admitted" and (found := trace(script, proof)).events:
            yield found


def trace(script: Script, proof: Proof) -> Trace:
    sentences = [script.sentences[index] for index in proof.body]
    found = [(step, s.line) for s in sentences if s.is_tactic for step in steps(s.text)]
    return Trace(
        f"{script.name}:{proof.name}",
        tuple(step.event for step, _ in found),
        values=tuple(step.values for step, _ in found),
        sites=tuple(Site(script.name, line) for _, line in found),
    )


def steps(sentence: str) -> list[Step]:
    """The steps of one tactic sentence."""
    return list(_steps(re.sub(f"^{SELECTOR}", "", sentence).rstrip(". "), False, 0))


def _steps(tactic: str, chained: bool, depth: int) -> Iterator[Step]:
    links = _split(tactic, ";")
    for link, following in zip(links, [*links[1:], None], strict=True):
        goes_on = chained if following is None else not following.startswith("[")
        if depth < _DEEPEST and _is_group(link):
            branches = [b for b in _split(link[1:-1].lstrip(">"), "|") if b.strip(". ")]
            for number, branch in enumerate(branches, 1):
                yield from _steps(
                    branch.rstrip(". "), goes_on and number == len(branches), depth + 1
                )
        elif link:
            yield Step(link, goes_on)


def _outer(text: str) -> Iterator[re.Match[str]]:
    """The tokens that no bracket or `match` encloses, with the outermost brackets."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= depth > 0 and token[0] in _CLOSERS
        if not depth:
            yield token
        depth += token[0] in _OPENERS


def _split(text: str, separator: str) -> list[str]:
    cuts = [-1, *(token.start() for token in _outer(text) if token[0] == separator), len(text)]
    return [text[cuts[n] + 1 : cuts[n + 1]].strip() for n in range(len(cuts) - 1)]


def _is_group(text: str) -> bool:
    return text[:1] + text[-1:] in ("()", "[]") and len(list(_outer(text))) == 2


def _bare(text: str) -> str:
    return text[1:-1].strip() if text.startswith("(") and _is_group(text) else text


def _parameters(text: str) -> list[str]:
    """Cut at spaces and commas, but keep `<- H` and a clause such as `in H, G` whole."""
    parts, start, end, in_clause = [], 0, 0, False
    for token in _outer(text):
        apart = token.start() > end and token[0] not in _CLOSERS
        is_arrow = end - start <= 3 and text[start:end].strip() in _ARROWS
        if token[0] == "," and not in_clause:
            parts.append(text[start:end])
            start = token.end()
        elif token[0] in _CLAUSES or (apart and not in_clause and not is_arrow):
            parts.append(text[start:end])
            start, in_clause = token.start(), token[0] in _CLAUSES
        end = token.end()
    return [part.strip() for part in (*parts, text[start:])]
