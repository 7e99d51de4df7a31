"""Checks traces against models, and gives one finding for each cause of what it flags."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, reduce

from msgspec.structs import replace

from callshape.analyzer.checking import guards
from callshape.analyzer.checking.traces import habits
from callshape.analyzer.checking.traces.explanation import explain, miscounted
from callshape.analyzer.checking.traces.reordering import fitting_order, usual_order
from callshape.analyzer.checking.traces.surprise import Assessor
from callshape.analyzer.core.automaton import START, Automaton, reachable
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, short
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.core.traces import ORIGINS_KEPT, Events, Trace


class _Group:
    """Traces that go wrong in the same way. Only the shortest of them gets explained."""

    __slots__ = ("count", "example", "fault", "flagged", "ids")

    def __init__(self, example: Trace, fault: Finding | int, flagged: bool) -> None:
        self.example, self.flagged = example, flagged
        self.fault = fault  # a finding, or the index at which the example leaves the model
        self.count = 0
        self.ids: dict[str, None] = {}


class _Judge:
    """Judges the traces of one model, each distinct one once."""

    def __init__(self, model: Model, strict: bool) -> None:
        self.model, self._strict, self._assess = model, strict, Assessor(model)
        self.saw_values = False
        self.groups: dict[Hashable, _Group] = {}
        self._known: dict[Hashable, tuple[float, _Group | None]] = {}

    def __call__(self, trace: Trace) -> tuple[float, _Group | None]:
        key: Hashable = trace.events
        if trace.concurrent or trace.partial:
            key = key, trace.concurrent, trace.partial
        surprise, group = self._known.get(key) or self._known.setdefault(key, self._by_order(trace))
        if trace.values is not None and (finding := self._by_values(trace)):
            group = self._join(finding.id, trace, finding, True)
        if group:
            group.count += 1
            if len(group.ids) < ORIGINS_KEPT:
                group.ids[trace.id] = None
        return surprise, group

    def _by_values(self, trace: Trace) -> Finding | None:
        self.saw_values = True
        finding = guards.explain(self.model, trace)
        if finding or not self.model.habits:
            return finding
        return habits.explain(self.model, self.model.habits, trace)

    def _by_order(self, trace: Trace) -> tuple[float, _Group | None]:
        model, automaton, events = self.model, self.model.automaton, trace.events
        fits = automaton.accepts(events)
        if not fits and (trace.concurrent or model.concurrent):
            pairs = {*trace.concurrent, *model.concurrent}
            order = fitting_order(automaton, events, pairs)
            fits, events = order is not None, order or usual_order(events, pairs)
            trace = replace(trace, events=events)
        surprise, anomalous, miscount = self._assess(events)
        if trace.partial and _lacks_only_events(automaton, events):
            return surprise, None
        if fits and miscount:
            return surprise, self._join(miscount, trace, miscounted(model, trace, miscount), True)
        if fits:
            return surprise, None
        position, departure = automaton.position(), 0
        while departure < len(events) and (following := position[events[departure]]).states:
            position, departure = following, departure + 1
        place = position.states, events[departure : departure + 1]
        flagged = self._strict or (anomalous and not (model.habits and trace.values is not None))
        return surprise, self._join(place, trace, departure, flagged)

    def _join(self, way: Hashable, trace: Trace, fault: Finding | int, flagged: bool) -> _Group:
        if (group := self.groups.get((way, flagged))) is None:
            group = self.groups[way, flagged] = _Group(trace, fault, flagged)
        if (len(trace.events), trace.events) < (len(group.example.events), group.example.events):
            group.example, group.fault = trace, fault
        return group

    def findings(self) -> Iterable[tuple[Finding, list[_Group]]]:
        """Groups that the same edit would mend have one cause."""
        causes: dict[Hashable, list[tuple[Finding, _Group]]] = defaultdict(list)
        ranked = sorted(self.groups.values(), key=lambda g: (not g.flagged, -g.count))
        for rank, group in enumerate(ranked, 1):
            finding = group.fault
            if not isinstance(finding, Finding):
                finding = explain(self.model, group.example, finding, rank)
            if not group.flagged:
                finding = replace(finding, kind="unseen", severity="note")
            causes[finding.id].append((finding, group))
        for members in causes.values():
            members.sort(key=lambda member: (-member[1].count, member[0].path))
            groups = [group for _, group in members]
            ids = tuple(dict.fromkeys(id for group in groups for id in group.ids))[:ORIGINS_KEPT]
            yield replace(members[0][0], traces=ids, count=sum(g.count for g in groups)), groups


def _lacks_only_events(automaton: Automaton, events: Events) -> bool:
    """Whether the trace would fit with more events in it."""

    def onward(state: int) -> Iterable[int]:
        return (t.target for each in automaton.out[state].values() for t in each)

    step = cache(lambda states, event: automaton.step(reachable(states, onward), event))
    return bool(reduce(step, events, frozenset([START])))


def check(models: Sequence[Model], traces: Iterable[Trace], strict: bool = False) -> Report:
    judges = {model.name: _Judge(model, strict) for model in models}
    verdicts: list[Verdict] = []
    faulty: list[tuple[int, _Group]] = []  # their findings are known only at the end
    unmodelled: dict[str, Trace] = {}
    for trace in traces:
        name = trace.subject.name
        if (judge := judges.get(name)) is None:
            unmodelled.setdefault(name, trace)
        surprise, group = judge(trace) if judge else (0.0, None)
        if group:
            faulty.append((len(verdicts), group))
        verdicts.append(Verdict(trace.id, False, name, surprise))
    if unmodelled and all(verdict.model in unmodelled for verdict in verdicts):
        raise CallshapeError(
            f"the traces are about {min(unmodelled)}, and no model is; they need the view"
            " and the kind of input that the models were mined from"
        )
    found = [pair for judge in judges.values() for pair in judge.findings()]
    reasons = {group: finding.id for finding, groups in found for group in groups}
    for index, group in faulty:
        verdicts[index] = replace(verdicts[index], flagged=group.flagged, finding=reasons[group])
    findings = [finding for finding, _ in found] + list(map(_unchecked, unmodelled.values()))
    findings.sort(key=lambda f: (f.severity != "fail", -f.count, f.subject, f.message))
    guarded = any(model.automaton.guarded for model in models)
    if verdicts and guarded and not any(judge.saw_values for judge in judges.values()):
        warnings.warn("the traces have no values, so no guard was tested", CallshapeWarning, 2)
    flagged = sum(group.flagged for _, group in faulty)
    summary = [f"{flagged:,} of {counted(len(verdicts), 'trace')} flagged"]
    return Report("Check", models, findings, summary, verdicts=verdicts)


def _unchecked(trace: Trace) -> Finding:
    subject = trace.subject
    title = short(subject.name)
    message = f"{title} has no model, so it was not checked"
    return Finding("unchecked", "note", title, message, subject.name, subject.site)
