"""Puts into words where a trace leaves a model, and what would make it fit."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby, islice

from callshape.analyzer.checking.traces.judge import Departure
from callshape.analyzer.checking.traces.repair import BUDGET, Edit, smallest_edit
from callshape.analyzer.core.automaton import States
from callshape.analyzer.core.calls import RAISE
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import joined
from callshape.analyzer.core.traces import Events, Trace

LISTED = 5  # expected events, and edits
LEAST_EFFORT = 100


def explain(model: Model, trace: Trace, where: Departure, rank: int) -> Finding:
    """The finding for a trace. Others that need the same first edit get the same id.

    The further down in `rank` a departure is among those of its model, the less effort it gets.
    """
    events, departure = trace.events, where.at
    edits = smallest_edit(model.automaton, events, departure, max(LEAST_EFFORT, BUDGET // rank))
    fixes = list(_fixes(model, events, edits or []))
    details = [
        ("trace", model.spell(events, departure)),
        ("expected", _expected(model, where.states)),
    ]
    if fixes:
        more = [f"and {len(fixes) - LISTED} more edits"] if len(fixes) > LISTED else []
        details.append(("to fit", "; ".join([text for _, text in fixes[:LISTED]] + more)))
    involved = {
        *events[max(0, departure - 1) : departure + 1],
        *(edit.event for edit in edits or ()),
    }
    if rule := _broken_rule(model, events, involved):
        details.append(("breaks", rule))
    site = trace.sites[departure] if trace.sites and departure < len(events) else None
    message = _what_happened(model, events, departure)
    return Finding(
        "novel",
        "fail",
        model.title,
        message,
        model.name,
        site or trace.subject.site or model.subject.site,
        details=tuple(details),
        path=events,
        departure=departure,
        cause=repr(fixes[0][0]) if fixes else "",
    )


def miscounted(model: Model, trace: Trace, reason: str) -> Finding:
    """For a trace whose order fits, while its numbers of events break a counting rule."""
    return Finding(
        "miscount",
        "fail",
        model.title,
        model.about(reason),
        model.name,
        trace.subject.site or model.subject.site,
        details=(("trace", model.spell(trace.events)),),
        path=trace.events,
    )


def _what_happened(model: Model, events: Events, departure: int) -> str:
    before, event = (
        model.label(events[i]) if 0 <= i < len(events) else None for i in (departure - 1, departure)
    )
    if model.subject.view == "calls":
        if event is None:
            return f"{model.title} ends " + (f"after {before}" if before else "without a call")
        verb = "raises" if event == RAISE else f"calls {event}"
        return f"{model.title} {verb} " + (f"after {before}" if before else "first")
    whose = "a trace" if model.subject.view != "objects" else f"a {model.title}"
    if event is None:
        return f"{whose} ends after {before}" if before else f"{whose} has no events"
    return f"{event} comes after {before}" if before else f"{whose} starts with {event}"


def _expected(model: Model, states: States) -> str:
    position, uses = model.automaton.position(states), Counter[str]()
    for state in sorted(position.states):
        for event, transitions in model.automaton.out[state].items():
            uses[model.label(event)] += sum(t.count for t in transitions)
    options = [label for label, _ in uses.most_common(LISTED)]
    options += [f"one of {len(uses) - LISTED} others"] if len(uses) > LISTED else []
    options += ["the end"] if position.accepting else []
    return joined(options, "or")


def _fixes(model: Model, events: Events, edits: list[Edit]) -> Iterator[tuple[Hashable, str]]:
    """Each edit in words, with what it does apart from where. Insertions in a row are one."""

    def listed(new: Events) -> str:
        return model.label(new[0]) if len(new) == 1 else model.spell(new)

    for (action, at), run in groupby(edits, key=lambda edit: edit[:2]):
        new, old = tuple(edit.event for edit in run), events[at : at + 1 + (action == "swap")]
        first, last = (model.label(old[i]) if old else "" for i in (0, -1))
        if action == "insert":
            where = f"before {first}" if old else "at the end"
            yield (action, new), f"insert {listed(new)} {where}"
        elif action == "replace":
            yield (action, old, new), f"replace {first} with {listed(new)}"
        elif action == "swap":
            yield (action, old), f"swap {first} and {last}"
        else:
            yield (action, old), f"remove {first}"


def _broken_rule(model: Model, events: Events, involved: set[str]) -> str | None:
    """Of the broken rules, the one that has most to do with this departure."""
    # A rule of two events sees only the first, or the last, occurrence of each.
    distinct = len(set(events))
    brief = {"past": _firsts(events, distinct), "future": _firsts(reversed(events), distinct)[::-1]}
    broken = [
        (-len(involved.intersection(rule.pre + rule.post)), -rule.support, rule)
        for event in brief["past"]
        for rule in model.rules_by_premise.get(event, ())
        if rule.broken_at(brief[rule.kind] if len(rule.pre + rule.post) == 2 else events)
        is not None
    ]
    return min(broken)[2].sentence(model.label) if broken else None


def _firsts(events: Iterable[str], distinct: int) -> Events:
    """In order of first occurrence. A long trace is read only until all have occurred."""
    seen: dict[str, None] = {}
    rest = iter(events)
    while len(seen) < distinct:
        seen |= dict.fromkeys(islice(rest, 1000))
    return tuple(seen)
