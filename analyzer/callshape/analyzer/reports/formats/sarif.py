"""Findings as SARIF 2.1.0, for code scanning and editors."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.traces import Site
from callshape.analyzer.reports.formats.json import dumps
from callshape.analyzer.reports.wording import plain

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

# Braces mark placeholders (section 3.11.5), and square brackets mark links (3.11.6).
_LITERAL = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]", "\\": "\\\\"})


def render(report: Report) -> str:
    kinds = sorted({finding.kind for finding in report.findings})
    driver = {"name": "callshape", "version": version("callshape"), "rules": [*map(_rule, kinds)]}
    results = [_result(finding) for finding in report.findings]
    run = {"tool": {"driver": driver}, "results": results}
    return dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(kind: str) -> dict[str, Any]:
    description = {"text": f"Behaviour that callshape reports as {kind}."}
    return {
        "id": kind,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": "Look at the tests or traces that the message names."},
    }


def _result(finding: Finding) -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"name": finding.subject}]}
    if site := finding.site or _line_of_trace(finding):
        path = Path(site.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
        region = {"startLine": max(1, site.line)}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    return {
        "ruleId": finding.kind,
        "level": "error" if finding.severity == "fail" else "note",
        "message": {"text": "\n".join(plain(finding)).translate(_LITERAL)},
        "locations": [location],
        "partialFingerprints": {"callshapeFinding/v1": finding.id},
    }


def _line_of_trace(finding: Finding) -> Site | None:
    """Code scanning wants a file for each result, and a trace's id often names one."""
    for trace in finding.traces:
        if found := re.fullmatch(r"(.+?\.py)::.*|(.+):(\d{1,9})", trace):
            return Site(found[1] or found[2], int(found[3] or 1))
    return None
