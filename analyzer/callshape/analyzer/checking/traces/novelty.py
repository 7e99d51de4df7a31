"""Checks traces against models, and gives one finding for each cause of what it flags."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from callshape.analyzer import sources
from callshape.analyzer.checking.traces.explanation import explain, miscounted
from callshape.analyzer.checking.traces.judge import Departure, Fault, Judge
from callshape.analyzer.checking.traces.tally import Group, Tally, Verdicts, tally, verdict
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, short
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.traces import ORIGINS_KEPT, Subject, Trace


def check(
    models: Sequence[Model], traces: Iterable[Trace], strict: bool = False, verdicts: bool = True
) -> Report:
    """Without `verdicts`, memory does not grow with the number of traces."""
    judge, total = Judge(models, strict), Tally()
    for part, _ in sources.by_part(partial(tally, judge, verdicts), traces, in_order=verdicts):
        total.extend(part)
    _require_a_match(models, total)
    causes = list(_causes(judge.models, total.groups))
    findings = [finding for finding, _ in causes] + [*map(_unchecked, total.unmodelled.values())]
    findings.sort(key=lambda f: (f.severity != "fail", -f.count, f.subject, f.message))
    reasons: dict[Fault | None, str] = {fault: f.id for f, faults in causes for fault in faults}
    return Report(
        "Check",
        models,
        findings,
        [f"{total.flagged:,} of {counted(total.traces, 'trace')} flagged"],
        surprising=[verdict(reasons, *pair) for pair in total.surprising],
        verdicts=Verdicts(total.ids, total.rulings, reasons) if verdicts else None,
    )


def _require_a_match(models: Sequence[Model], total: Tally) -> None:
    if total.unmodelled and total.unjudged == total.traces:
        raise CallshapeError(
            f"the traces are about {min(total.unmodelled)}, and no model is; they need the view"
            " and the kind of input that the models were mined from"
        )
    if total.traces and not total.saw_values and any(m.automaton.guarded for m in models):
        warnings.warn("the traces have no values, so no guard was tested", CallshapeWarning, 3)


def _causes(
    models: Mapping[str, Model], groups: Mapping[Fault, Group]
) -> Iterator[tuple[Finding, list[Fault]]]:
    """Faults that the same edit would mend have one cause."""
    causes: dict[tuple[str, str], list[tuple[Finding, Fault]]] = defaultdict(list)
    ranks = Counter[str]()
    for fault in sorted(groups, key=lambda fault: (not fault.flagged, -groups[fault].count)):
        ranks[fault.model] += 1
        finding = _finding(models[fault.model], groups[fault], ranks[fault.model])
        if not fault.flagged:
            finding = replace(finding, kind="unseen", severity="note")
        causes[fault.model, finding.id].append((finding, fault))
    for members in causes.values():
        members.sort(key=lambda member: (-groups[member[1]].count, member[0].path))
        faults = [fault for _, fault in members]
        ids = tuple(dict.fromkeys(id for fault in faults for id in groups[fault].ids))
        count = sum(groups[fault].count for fault in faults)
        yield replace(members[0][0], traces=ids[:ORIGINS_KEPT], count=count), faults


def _finding(model: Model, group: Group, rank: int) -> Finding:
    if isinstance(group.reason, Departure):
        return explain(model, group.example, group.reason, rank)
    if isinstance(group.reason, str):
        return miscounted(model, group.example, group.reason)
    return group.reason


def _unchecked(subject: Subject) -> Finding:
    title = short(subject.name)
    message = f"{title} has no model, so it was not checked"
    return Finding("unchecked", "note", title, message, subject.name, subject.site)
