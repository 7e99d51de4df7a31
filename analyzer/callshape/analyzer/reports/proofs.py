"""Suggestions and the outcome of a proof search, as text or JSON."""

from collections.abc import Iterator, Sequence

import msgspec

from callshape.analyzer.core.guards import literal
from callshape.analyzer.core.names import counted, printable
from callshape.analyzer.proofs.prover import Outcome
from callshape.analyzer.proofs.suggestions import Advice, Choice, Departure, Suggestion
from callshape.analyzer.reports.wording import outside_ci_syntax

MODELS_SHOWN = 5
EVENTS_SHOWN = 6


def advice_as_json(advice: Sequence[Advice]) -> str:
    return msgspec.json.encode({"models": advice}).decode() + "\n"


def advice_as_text(advice: Sequence[Advice], top: int, titles: bool) -> str:
    lines = []
    for each in advice[:MODELS_SHOWN]:
        lines += [each.title] * titles + [*_advice(each, top), ""]
    if (more := len(advice) - MODELS_SHOWN) > 0:
        lines += f"and {counted(more, 'more model')}; choose with --only PATTERN", ""
    return _page(lines[:-1])


def _advice(advice: Advice, top: int) -> Iterator[str]:
    if advice.departure:
        yield _departure(advice.prefix, advice.departure)
    elsewhere = advice.departure and advice.after != advice.prefix[: advice.departure.index]
    place = _place(advice.after)
    yield f"Elsewhere, {place}:" if elsewhere else f"{place[0].upper()}{place[1:]}:"
    shown = advice.suggestions[:top]
    width = max((len(suggestion.label) for suggestion in shown), default=0)
    for suggestion in shown:
        yield from _suggestion(suggestion, width)
    if more := len(advice.suggestions) - len(shown):
        yield f"  and {more:,} more; see them with --top {len(advice.suggestions)}"


def _place(events: Sequence[str]) -> str:
    shown = ["..."] * (len(events) > EVENTS_SHOWN) + [*events[-EVENTS_SHOWN:]]
    return f"after {', '.join(shown)}" if events else "at the start"


def _departure(prefix: Sequence[str], departure: Departure) -> str:
    event, expected = prefix[departure.index], departure.expected
    if not departure.known:
        hint = f"; did you mean {' or '.join(departure.similar)}?" if departure.similar else "."
        return f"The model has no event {event}{hint}"
    shown = ", ".join([*expected[:EVENTS_SHOWN]] + ["..."] * (len(expected) > EVENTS_SHOWN))
    instead = f"it expects {shown}" if expected else "it ends there"
    return f"The model does not allow {event} {_place(prefix[: departure.index])}; {instead}."


def _suggestion(suggestion: Suggestion, width: int) -> Iterator[str]:
    share = "<1%" if suggestion.probability < 0.005 else f"{suggestion.probability:.0%}"
    guard = f"  if {suggestion.guard}" if suggestion.guard else ""
    seen = counted(suggestion.count, "time")
    yield f"  {share:>4}  {suggestion.label:{width}}  seen {seen}{guard}"
    yield from (f"          {_choice(choice)}" for choice in suggestion.parameters)


def _choice(choice: Choice) -> str:
    values = " ".join(f"{name}={literal(value)}" for name, value in choice.values.items())
    return f"{values}  ({choice.count:,})"


def outcomes_as_json(lemmas: Sequence[Outcome]) -> str:
    return msgspec.json.encode({"lemmas": lemmas}).decode() + "\n"


def outcomes_as_text(lemmas: Sequence[Outcome]) -> str:
    lines = []
    for lemma in lemmas:
        if lemma.proof is None:
            lines.append(f"open     {lemma.name}: {lemma.reason}")
            continue
        before = "admitted" if lemma.original_steps is None else lemma.original_steps
        mark = "shorter" if lemma.shorter else "proved"
        lines.append(f"{mark:8} {lemma.name}: {counted(lemma.steps or 0, 'step')}, was {before}")
        lines += (f"           {line}" for line in lemma.proof.split("\n"))
    proved, shorter = sum(each.proved for each in lemmas), sum(each.shorter for each in lemmas)
    summary = f"Proved {proved:,} of {counted(len(lemmas), 'lemma')} ({proved / len(lemmas):.0%})"
    return _page([*lines, "", f"{summary}, {shorter:,} with a shorter proof"])


def _page(lines: Sequence[str]) -> str:
    return outside_ci_syntax("".join(f"{printable(line)}\n" for line in lines))
