"""A report as JSON."""

from typing import Any

import msgspec

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.report import Report


def dumps(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def render(report: Report) -> str:
    document: dict[str, object] = {
        "title": report.title,
        "findings": [_finding(finding) for finding in report.findings],
        "summary": list(report.summary),
        "models": [_model(model) for model in report.models],
    }
    if report.verdicts is not None:
        document["traces"] = list(report.verdicts)
    return dumps(document)


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        **msgspec.structs.asdict(finding),
        "site": finding.site and finding.site._asdict(),
        "details": [{"label": label, "text": text} for label, text in finding.details],
    }


def _model(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "traces": model.traces,
        "states": model.automaton.size,
        "transitions": len(model.automaton.transitions),
        "rules": len(model.rules),
    }
