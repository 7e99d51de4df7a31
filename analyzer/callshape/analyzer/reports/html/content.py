"""What the page's scripts get to know about a report. Every text in it is printable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from callshape.analyzer.core.findings import Finding, Severity
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import printable, shorten
from callshape.analyzer.core.report import Alignment, Report
from callshape.analyzer.reports.html.components import ComponentMap, component_map
from callshape.analyzer.reports.html.graphs import Chart, Graph, Route
from callshape.analyzer.reports.wording import Sentence, sentences

MOST_SENTENCES = 200  # of rules, for one model


class KeptOut(Struct):
    reason: str
    route: Route


class Sheet(Struct):
    """One model."""

    title: str
    name: str
    site: str
    traces: int
    severity: Severity | None  # of its most serious finding
    graph: Graph
    changes: Graph | None
    rules: list[Sentence]
    rule_count: int
    kept_out: list[KeptOut]


class Lead(Struct):
    """Where a finding is shown: on a model's changes if it has any, or else on its graph."""

    model: int
    route: Route | None


class Content(Struct):
    models: list[Sheet]
    findings: list[Lead | None]
    map: ComponentMap


def content_of(report: Report) -> Content:
    numbers = {model.name: number for number, model in enumerate(report.models)}
    titles = shorten(model.name for model in report.models if model.subject.view)
    alignments = {alignment.model: alignment for alignment in report.alignments}
    about: dict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        about[finding.model].append(finding)
    sheets, charts = [], {}
    for model in report.models:
        title, alignment = titles.get(model.name, model.name), alignments.get(model.name)
        sheet, chart = _sheet(model, title, alignment, about[model.name], numbers)
        sheets.append(sheet)
        if about[model.name]:
            charts[model.name] = chart
    leads = [
        Lead(numbers[f.model], charts[f.model].route(f)) if f.model in charts else None
        for f in report.findings
    ]
    return Content(sheets, leads, component_map(report.models))


def _sheet(
    model: Model,
    title: str,
    alignment: Alignment | None,
    findings: Sequence[Finding],
    numbers: Mapping[str, int],
) -> tuple[Sheet, Chart]:
    chart = Chart(model, None, numbers)
    changes = alignment and Chart(model, alignment, numbers)
    spurious = ((f, chart.route(f)) for f in model.findings if f.kind == "spurious")
    sheet = Sheet(
        title=printable(title),
        name=printable(model.name),
        site=printable(str(model.subject.site or "")),
        traces=model.traces,
        severity=min((finding.severity for finding in findings), default=None),
        graph=chart.graph,
        changes=changes.graph if changes else None,
        rules=sentences(model, MOST_SENTENCES),
        rule_count=len(model.rules),
        kept_out=[KeptOut(_reason(f), route) for f, route in spurious if route],
    )
    return sheet, changes or chart


def _reason(finding: Finding) -> str:
    return printable(dict(finding.details).get("rule", finding.message))
