"""Replays a file's proofs to see on which goals each step was taken."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.proofs.coqtop import Coqtop
from callshape.analyzer.proofs.goals import PREPARE, SHOW, Goal, read_goals
from callshape.analyzer.readers.coq import Step, steps
from callshape.analyzer.readers.coq_script import SELECTOR, Proof, Script

_GOALS_KEPT = 3  # for each step; a chain can run one on hundreds
_REPLAY_SECONDS = 60


class Use(NamedTuple):
    step: Step
    goals: Sequence[Goal]


def advance(coq: Coqtop, script: Script, count: int) -> None:
    """Bring Coq to the state after the script's first sentences, as they are written."""
    reply = coq.reach([sentence.text for sentence in script.sentences[:count]])
    if not reply.accepted:
        line = script.sentences[len(coq.accepted)].line
        raise CallshapeError(f"{script.name}:{line}: Coq rejects the file: {reply.error[:300]}")


def open_proof(coq: Coqtop, script: Script, proof: Proof) -> Goal | None:
    """Go to the start of a proof, ready to show goals. Its goal, if it has just one."""
    advance(coq, script, proof.statement + 1)
    for sentence in PREPARE:
        coq.run(sentence)
    goals = list(read_goals(coq.ask(f"all: {SHOW}.").messages))
    return goals[0] if len(goals) == 1 else None


def watch(coq: Coqtop, script: Script, proof: Proof) -> list[Use]:
    """The steps of the proof that was just opened, with their goals where Coq shows them."""
    uses: list[Use] = []
    for index in proof.body:
        text = script.sentences[index].text
        if not script.sentences[index].is_tactic:
            coq.run(text)
            continue
        watched, taken = _instrumented(text)
        reply = coq.run(watched, _REPLAY_SECONDS)
        goals = _goals_by_step(reply.messages if reply.accepted else [])
        uses += (Use(step, goals[n][:_GOALS_KEPT]) for n, step in enumerate(taken))
        if not reply.accepted and not coq.run(text).accepted:
            break
    return uses


def _instrumented(sentence: str) -> tuple[str, list[Step]]:
    """The sentence with each step made to print its goals first, and the steps."""
    selector = re.match(SELECTOR, sentence)
    done = selector.end() if selector else 0
    pieces, taken = [sentence[:done]], list[Step]()
    for step in steps(sentence):
        start = sentence.index(step.text, done)
        pieces.append(sentence[done:start] + "now " * step.text.startswith("now "))
        for number, part in enumerate(_unabridged(step)):
            pieces.append(f'{"; " * number}try (idtac "@s {len(taken)}"; {SHOW}; fail)')
            pieces.append("" if number else f"; {part.text}")
            taken.append(part)
        done = start + len(step.text)
    return "".join(pieces) + sentence[done:], taken


def _unabridged(step: Step) -> Iterator[Step]:
    """`now t` is short for `t; easy`, and as one event it would hide the method of `t`."""
    if not step.text.startswith("now "):
        yield step
        return
    yield Step(step.text.removeprefix("now "), chained=True)
    if not step.chained:
        yield Step("easy")


def _goals_by_step(messages: Iterable[str]) -> dict[int, list[Goal]]:
    printed: dict[int, list[str]] = defaultdict(list)
    step = -1
    for message in messages:
        if message.startswith("@s "):
            step = int(message[3:])
        printed[step].append(message)
    return defaultdict(list, {n: [*dict.fromkeys(read_goals(m))] for n, m in printed.items()})
