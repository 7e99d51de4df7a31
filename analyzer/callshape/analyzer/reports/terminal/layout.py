"""A report as styled lines."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from callshape.analyzer.core.findings import Finding, failing
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.reports import wording
from callshape.analyzer.reports.terminal.page import Lines, Page, by_turns, styled
lazy from callshape.analyzer.reports.terminal.models import ModelsPage

MOST_NOTES = 10


def lay_out(report: Report, width: int | None, models: bool) -> Lines:
    page, sections = _FindingsPage(width), list[Lines]()
    if models:
        sections += ModelsPage(width).models(report.models, report.title)
    sections += page.findings(report.findings)
    sections += page.surprises(wording.most_surprising(report)), page.closing(report)
    filled = [lines for lines in map(list, sections) if lines]
    for index, lines in enumerate(filled):
        yield from [Text()] * bool(index) + lines


class _Detail(NamedTuple):
    lead: Text
    body: Text
    fold: bool


def _details(finding: Finding) -> Iterator[_Detail]:
    """Commands line up apart from the rest. They and test ids stay whole, to be copied."""
    for command, group in groupby(wording.contrasted(finding), _is_command):
        rows = list(group)
        width = max(len(label) for label, _ in rows)
        for label, parts in rows:
            body = by_turns(parts, "cyan" if command else "", "bold underline")
            yield _Detail(
                styled(f"  {label:{width}}  ", "dim"), body, not command and label != "in"
            )


def _is_command(row: tuple[str, list[str]]) -> bool:
    return row[0] in wording.COMMAND_LABELS


class _FindingsPage(Page):
    def findings(self, findings: Sequence[Finding]) -> Iterator[Lines]:
        notes = [finding for finding in findings if finding.severity == "note"]
        yield from (self.finding(finding) for finding in findings if finding.severity == "fail")
        yield from map(self.finding, notes[:MOST_NOTES])
        if hidden := notes[MOST_NOTES:]:
            yield self.line(
                f"... and {counted(len(hidden), 'more note')} in the HTML or JSON", "dim"
            )

    def finding(self, finding: Finding) -> Lines:
        fails = finding.severity == "fail"
        kind = styled(finding.kind.upper(), "bold red") if fails else styled(finding.kind, "yellow")
        rows = list(_details(finding))
        # A row that names the traces has their count already.
        extent = wording.extent(finding) if len(rows) == len(finding.details) else ""
        place = wording.place(finding)
        if not rows or not self.fits(rows[0].lead.cell_len + rows[0].body.cell_len, extent):
            place, extent = ", ".join(filter(None, [place, extent])), ""
        yield from self.row(kind + "  ", styled(finding.message, "bold" if fails else ""), place)
        for index, row in enumerate(rows):
            yield from self.row(row.lead, row.body, "" if index else extent, row.fold)

    def surprises(self, verdicts: Sequence[Verdict]) -> Lines:
        if verdicts:
            yield Text("Most surprising traces", "bold")
        for verdict in verdicts:
            lead = styled(f"  {verdict.surprise:6.1f}  ", "red" if verdict.flagged else "dim")
            yield from self.row(lead, styled(verdict.id), "flagged" if verdict.flagged else "")

    def closing(self, report: Report) -> Lines:
        for words in report.summary:
            yield from self.line(words)
        style = "bold red" if failing(report.findings) else "bold green"
        yield from self.line(f"callshape: {wording.tally(report.findings)}", style)
