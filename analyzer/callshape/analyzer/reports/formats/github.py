"""Findings as workflow commands, which GitHub Actions turns into annotations."""

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports.wording import plain

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    return "".join(map(_annotation, report.findings))


def _annotation(finding: Finding) -> str:
    properties = {"title": printable(f"callshape {finding.kind}: {finding.subject}")}
    if site := finding.site:
        properties = {"file": printable(site.file), "line": str(site.line)} | properties
    level = "error" if finding.severity == "fail" else "notice"
    listed = ",".join(f"{key}={text.translate(_IN_PROPERTY)}" for key, text in properties.items())
    message = "\n".join(plain(finding)).translate(_IN_MESSAGE)
    return f"::{level} {listed}::{message}\n"
