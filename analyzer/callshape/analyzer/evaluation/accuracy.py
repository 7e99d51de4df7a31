"""Precision and recall against a reference automaton (Lo, Mariani and Pezzè, section 6)."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random

from msgspec import Struct

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.model_file import is_model_file, load
from callshape.analyzer.core.names import short
from callshape.analyzer.core.traces import Events, Subject
from callshape.analyzer.evaluation.dot import read_dot
from callshape.analyzer.evaluation.walks import Walker

WALKS = 2000


class Accuracy(Struct, frozen=True):
    precision: float  # the share of the model's behaviour that the reference allows
    recall: float  # the share of the reference's behaviour that the model allows
    spurious: Events | None = None  # the shortest walk of the model that the reference refused
    missing: Events | None = None  # and the other way round

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def measure(learned: Automaton, reference: Automaton, seed: int, walks: int = WALKS) -> Accuracy:
    spurious, missing = (
        _refused(ours, theirs, Random(seed), walks)
        for ours, theirs in ((learned, reference), (reference, learned))
    )
    return Accuracy(
        1 - len(spurious) / walks,
        1 - len(missing) / walks,
        min(spurious, key=len, default=None),
        min(missing, key=len, default=None),
    )


def _refused(walked: Automaton, judge: Automaton, random: Random, walks: int) -> list[Events]:
    walker = Walker(walked, random)
    return [trace for _ in range(walks) if not judge.accepts(trace := walker.walk())]


def against(models: Sequence[Model], path: Path, seed: int) -> dict[str, Accuracy]:
    """Measure models against those of the same name in a model file, or against a DOT file."""
    references = load(path) if is_model_file(path) else [_drawn(path, models)]
    by_name = {reference.name: reference for reference in references}
    if len(models) == len(references) == 1:
        by_name = {models[0].name: references[0]}
    pairs = [(model, by_name[model.name]) for model in models if model.name in by_name]
    if not pairs:
        raise CallshapeError(
            f"{path} describes none of the {len(models)} models by name; a DOT file needs just"
            " one, such as --view scenario gives"
        )
    return {m.name: measure(_renamed(m, r, path), r.automaton, seed) for m, r in pairs}


def _drawn(path: Path, models: Sequence[Model]) -> Model:
    """A label may list several events, or add a guard, unless it is itself the name of one."""
    known = {name for m in models for event in m.automaton.events for name in (event, short(event))}

    def events(label: str) -> list[str]:
        plain = label if label in known else re.sub(r"(?s) \[.*\]$", "", label)
        listed = [plain] if plain in known else re.split(r",|\\[nlr]|\n", plain)
        parts = [part.strip() for part in listed if part.strip()]
        return [label] if known.isdisjoint(parts) else parts

    drawn = read_dot(path)
    edges = ((t.source, e, t.target, 0) for t in drawn.transitions for e in events(t.event))
    return Model(Subject(), Automaton.build(START, drawn.accepting, edges))


def _renamed(model: Model, reference: Model, path: Path) -> Automaton:
    """The model's automaton, in the reference's words: those may be shorter, or hold spaces."""
    automaton, theirs = model.automaton, reference.automaton.events
    spellings = {"".join(e.split()): e for e in sorted(theirs)} | {e: e for e in theirs}
    names = {e: spellings.get(e) or spellings.get(short(e), e) for e in automaton.events}
    if theirs.isdisjoint(names.values()) and theirs and names:
        raise CallshapeError(
            f"{path} and the model share no event: one has {min(theirs)}, the other {min(names)}"
        )
    edges = ((t.source, names[t.event], t.target, t.count) for t in automaton.transitions)
    return Automaton.build(START, automaton.accepting, edges)
