"""Cuts Coq source into sentences, and finds the proofs among them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callshape.analyzer.core.errors import CallshapeError

NAME = r"[^\W\d][\w']*(?:\.[^\W\d][\w']*)*"
STRING = r'"[^"]*"'  # an escaped quote, `""`, reads as two strings side by side
SELECTOR = rf"(?:all|par|!|\d[\d\s,-]*|\[\s*{NAME}\s*\])\s*:(?!=)\s*"

_COMMENT_MARK = re.compile(rf'{STRING}|"|\(\*|\*\)')
_STOP = re.compile(rf"{STRING}|(?<!\.)(?P<stop>\.|\.\.\.)(?=\s|\Z)")
_START = re.compile(r"[^\s\ufeff]")
_BULLET = re.compile(rf"-+|\++|\*+|\}}|(?:{SELECTOR})?\{{")
_SPACE = re.compile(rf"({STRING})|\s+")

_PREFIXES = (
    r"(?:\#\[.*?\]\s*|(?:Local|Global|Program|Polymorphic|Monomorphic|Time|Timeout\ \d+)\ )*"
)
_THEOREMS = "Lemma|Theorem|Fact|Remark|Corollary|Proposition|Property|Example|Goal"
_STATEMENT = re.compile(
    rf"""{_PREFIXES}(?:
        (?P<kind>{_THEOREMS}|Definition|(?:Co)?Fixpoint|Let|Instance|Function|Equations|Derive
            |Coercion|Canonical|Next\ Obligation|Obligation(?=\ \d))
            (?![\w']|\.\w)\ ?(?P<name>{NAME})?
        |Add\ (?:Parametric\ )?Morphism\b.*\ as\ (?P<alias>{NAME})
    )""",
    re.VERBOSE,
)
_ENDING = re.compile(rf"{_PREFIXES}(Qed|Defined|Admitted|Abort|Save)\b")
_HEADER = re.compile(r"Proof ?(?:\.$|using\b|with\b)")
_TERM_PROOF = re.compile(r"Proof\b(?! Mode)")
_COMMAND = re.compile(
    rf"""{_PREFIXES}(?:About|Add|Arguments|Axiom|Back|Cd|Check|Close|Compute|Conjecture|Declare
    |Drop|End|Eval|Existing|Export|Extraction|Fail|Focus|From|Grab|Guarded|Hint
    |Hypothesis|Import|Infix|Load|Locate|Ltac2?|Notation|Opaque|Open|Optimize|Parameter|Print
    |Proof|Quit|Redirect|Remove|Require|Reset|Restart|Search\w*|Set|Show|Strategy|Succeed|Tactic
    |Test|Transparent|Typeclasses|Undo|Unfocus|Unfocused|Unset|Unshelve|Variables?)
    (?![\w']|\.\w)""",
    re.VERBOSE,
)


class Sentence(NamedTuple):
    text: str  # without comments, and with single spaces
    start: int  # offsets in the source
    end: int
    line: int

    @property
    def is_tactic(self) -> bool:
        """Within a proof: whether this is neither a bullet, a brace nor a command."""
        return self.text.endswith(".") and not any(
            kind.match(self.text) for kind in (_COMMAND, _STATEMENT, _ENDING)
        )


class Proof(NamedTuple):
    """A statement and its proof, as indexes into the sentences."""

    name: str
    statement: int
    last: int
    ending: str  # `Qed`, `Defined`, `Save` or `Admitted`
    theorem: bool  # as opposed to a definition that is built with tactics

    @property
    def body(self) -> range:
        return range(self.statement + 1, self.last)


class Script(NamedTuple):
    name: str
    source: str
    sentences: list[Sentence]
    proofs: list[Proof]


def parse(source: str, name: str) -> Script:
    """Find the sentences and the tactic proofs. `name` is the file's, for messages."""
    sentences = list(_sentences(_without_comments(source, name), name))
    return Script(name, source, sentences, list(_proofs(sentences)))


def _without_comments(source: str, name: str) -> str:
    """Blank out comments, keeping every offset. Strings count inside comments too."""
    pieces: list[str] = []
    opened, done = [], 0
    for mark in _COMMENT_MARK.finditer(source):
        if mark[0] == '"':
            raise _unfinished("string", source, mark.start(), name)
        if mark[0] == "(*":
            opened.append(mark.start())
        elif mark[0] == "*)" and opened:
            start = opened.pop()
            if not opened:
                pieces += source[done:start], re.sub(".", " ", source[start : mark.end()])
                done = mark.end()
    if opened:
        raise _unfinished("comment", source, opened[0], name)
    return "".join(pieces) + source[done:]


def _sentences(code: str, name: str) -> Iterator[Sentence]:
    start, end, line = 0, 0, 1
    while first := _START.search(code, end):
        line += code.count("\n", start, first.start())
        start = first.start()
        stops = (mark for mark in _STOP.finditer(code, start) if mark["stop"])
        if not (stop := _BULLET.match(code, start) or next(stops, None)):
            raise _unfinished("sentence", code, start, name)
        end = stop.end()
        yield Sentence(_SPACE.sub(lambda m: m[1] or " ", code[start:end]), start, end, line)


def _unfinished(what: str, source: str, offset: int, name: str) -> CallshapeError:
    line = source.count("\n", 0, offset) + 1
    return CallshapeError(f"{name}:{line}: this Coq {what} never ends")


def _proofs(sentences: list[Sentence]) -> Iterator[Proof]:
    # Only Coq knows whether a definition opens a proof, so the last one before an ending did.
    begun: list[Proof] = []  # those past their `Proof.`; more than one if they are nested
    latest = None
    for index, (text, _, _, line) in enumerate(sentences):
        if statement := _STATEMENT.match(text):
            theorem = statement["kind"] in _THEOREMS.split("|")
            if theorem or not begun:
                latest = Proof(_name(statement, line), index, index, "", theorem)
        elif ending := _ENDING.match(text):
            proof, latest = latest or (begun.pop() if begun else None), None
            if proof and ending[1] != "Abort":
                yield proof._replace(last=index, ending=ending[1])
        elif latest and _TERM_PROOF.match(text):
            begun += [latest] if _HEADER.match(text) else []
            latest = None


def _name(statement: re.Match[str], line: int) -> str:
    if statement["kind"] != "Goal" and (name := statement["name"] or statement["alias"]):
        return name
    return f"{statement['kind']} at line {line}"
