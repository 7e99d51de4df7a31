"""Judges a proof by the habits of a theory in which failing to fit the automaton is normal."""

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.habits import Habits, words_of
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Trace

FIRM_SUPPORT = 50  # a rule that held so often is binding even in a varied theory
LISTED = 8


def explain(model: Model, habits: Habits, trace: Trace) -> Finding | None:
    """What is unusual about a trace. Nothing ever is about a training trace."""
    events = trace.events

    def finding(message: str, at: int | None, *rows: tuple[str, str]) -> Finding:
        site = trace.sites[min(at or 0, len(events) - 1)] if trace.sites else model.subject.site
        rows = ("trace", model.spell(events, at or 0)), *rows
        return Finding(
            "unusual",
            "fail",
            model.title,
            message,
            model.name,
            site,
            details=rows,
            path=events,
            departure=at,
        )

    if not model.automaton.accepts(events, trace.values):
        for rule in model.rules:
            if rule.support >= FIRM_SUPPORT and (at := rule.broken_at(events)) is not None:
                return finding(f"a proof breaks the rule that {rule.sentence(model.label)}", at)
        if habits.disorder(trace) > habits.most_disorder:
            disorders = habits.disorders(trace)
            at = disorders.index(max(disorders))
            return finding(
                f"a proof has an unusual order, most of all {_place(model, trace, at)}", at
            )
    new = sorted(words_of(trace) - habits.words.keys())
    if new and habits.strangeness(trace) > habits.most_strangeness:
        listed = ", ".join(new[:LISTED] + ["..."] * (len(new) > LISTED))
        return finding("a proof has mostly rare or unknown steps and names", None, ("new", listed))
    return None


def _place(model: Model, trace: Trace, at: int) -> str:
    names = list(map(model.label, trace.events[max(0, at - 1) : at + 1]))
    if len(names) == 2:
        return f"where {names[1]} follows {names[0]}"
    return f"where it {'ends' if at else 'starts'} with {names[0] if names else 'nothing'}"
