"""Checks traces against models, and gives one finding for each cause of a departure."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from msgspec.structs import replace

from callshape.analyzer.checking.explanation import explain
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, short
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.core.traces import ORIGINS_KEPT, Events, Trace


class _Group:
    """Traces that go wrong in the same way, at the same place of one model."""

    __slots__ = ("count", "departure", "example", "flagged", "ids", "model")

    def __init__(self, model: Model, example: Trace, departure: int, flagged: bool) -> None:
        self.model, self.example, self.departure, self.flagged = model, example, departure, flagged
        self.count = 0
        self.ids: dict[str, None] = {}


def check(models: Sequence[Model], traces: Iterable[Trace]) -> Report:
    by_name = {model.name: model for model in models}
    groups: dict[Hashable, _Group] = {}
    judged: dict[str, dict[Events, _Group | None]] = defaultdict(dict)
    rows: list[tuple[str, str, _Group | None]] = []
    unmodelled: dict[str, Trace] = {}
    for trace in traces:
        name, events, group = trace.subject.name, trace.events, None
        if (model := by_name.get(name)) is None:
            unmodelled.setdefault(name, trace)
        elif events in judged[name]:
            group = judged[name][events]
        else:
            group = judged[name][events] = _judge(model, trace, groups)
        if group:
            group.count += 1
            if len(group.ids) < ORIGINS_KEPT:
                group.ids[trace.id] = None
        rows.append((trace.id, name, group))
    if rows and not judged:
        raise CallshapeError(
            f"the traces are about {next(iter(unmodelled))}, and no model is; they need the view"
            " and the kind of input that the models were mined from"
        )
    findings, reasons = _findings(groups.values())
    findings += [_unmodelled(trace) for _, trace in sorted(unmodelled.items())]
    verdicts = [
        Verdict(id, group.flagged, name, 0.0, reasons[group]) if group else Verdict(id, False, name)
        for id, name, group in rows
    ]
    flagged = sum(verdict.flagged for verdict in verdicts)
    summary = [f"{flagged:,} of {counted(len(verdicts), 'trace')} flagged"]
    return Report("Check", models, findings, summary, verdicts=verdicts)


def _judge(model: Model, trace: Trace, groups: dict[Hashable, _Group]) -> _Group | None:
    events, position = trace.events, model.automaton.position()
    if model.automaton.accepts(events):
        return None
    departure = 0
    while departure < len(events) and (following := position[events[departure]]).states:
        position, departure = following, departure + 1
    key = model.name, position.states, events[departure : departure + 1]
    group = groups.get(key) or groups.setdefault(key, _Group(model, trace, departure, True))
    if (len(events), events) < (len(group.example.events), group.example.events):
        group.example, group.departure = trace, departure
    return group


def _findings(groups: Iterable[_Group]) -> tuple[list[Finding], dict[_Group, str]]:
    """Groups that the same edit would mend have one cause."""
    causes: dict[Hashable, list[tuple[_Group, Finding]]] = defaultdict(list)
    for group in groups:
        cause, finding = explain(group.model, group.example, group.departure)
        causes[group.model.name, group.flagged, cause].append((group, finding))
    findings, reasons = [], dict[_Group, str]()
    for members in causes.values():
        members.sort(key=lambda member: (-member[0].count, member[1].path))
        ids = dict.fromkeys(id for group, _ in members for id in group.ids)
        count = sum(group.count for group, _ in members)
        findings.append(replace(members[0][1], traces=tuple(ids)[:ORIGINS_KEPT], count=count))
        reasons |= dict.fromkeys((group for group, _ in members), findings[-1].id)
    findings.sort(key=lambda f: (f.severity != "fail", -f.count, f.subject, f.message))
    return findings, reasons


def _unmodelled(trace: Trace) -> Finding:
    subject = trace.subject
    title = short(subject.name)
    message = f"{title} has no model, so it was not checked"
    return Finding("unchecked", "note", title, message, subject.name, subject.site)
