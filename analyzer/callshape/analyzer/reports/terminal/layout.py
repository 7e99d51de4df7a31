"""A report as styled lines. Users' text only ever enters as `Text`, never as markup."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import cycle, groupby
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from callshape.analyzer.checking.models.guards import describe
from callshape.analyzer.core.findings import Finding, failing
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.reports import wording
from callshape.analyzer.reports.wording import printable

ASIDE_COLUMN = 58
MOST_NOTES = 10
MOST_MODELS = 15
MOST_DESCRIBED = 3  # with more models than this, each gets one row
MOST_SENTENCES = 12
MOST_TRACES = 5

Lines = Iterator[Text]
_MEASURE = Console()


def lay_out(report: Report, width: int | None, models: bool) -> Lines:
    page = _Page(width)
    sections = [
        *(page.models(report.models, report.title) if models else []),
        *page.findings(report.findings),
        page.surprises(wording.most_surprising(report)),
        page.closing(report),
    ]
    filled = [lines for lines in map(list, sections) if lines]
    for index, lines in enumerate(filled):
        yield from [Text()] * bool(index) + lines


def _text(words: str, style: str = "") -> Text:
    return Text.assemble((printable(words), style))


def _by_turns(parts: Sequence[str], *styles: str) -> Text:
    return Text.assemble(*zip(parts, cycle(styles)))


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
            body = _by_turns(parts, "cyan" if command else "", "bold underline")
            yield _Detail(_text(f"  {label:{width}}  ", "dim"), body, not command and label != "in")


def _is_command(row: tuple[str, list[str]]) -> bool:
    return row[0] in wording.COMMAND_LABELS


class _Page:
    def __init__(self, width: int | None) -> None:
        self.width = width

    def fits(self, used: int, aside: str) -> bool:
        return not self.width or used + 2 + _text(aside).cell_len <= self.width

    def row(self, lead: Text, body: Text, aside: str = "", fold: bool = True) -> Lines:
        """`body` hangs beside `lead`. The aside follows where it fits, or else goes below."""
        indent = " " * lead.cell_len
        parts = [body]
        if self.width and fold and lead.cell_len + body.cell_len > self.width:
            parts = list(body.wrap(_MEASURE, max(20, self.width - lead.cell_len)))
        lines = [Text.assemble(indent if n else lead, part) for n, part in enumerate(parts)]
        for line in lines:
            line.rstrip()
        if aside:
            note, used = _text(aside, "dim"), lines[-1].cell_len
            column = min(ASIDE_COLUMN, self.width - note.cell_len) if self.width else ASIDE_COLUMN
            if not self.fits(used, aside):
                lines += self.row(Text(indent), note)
            else:
                lines[-1] = Text.assemble(lines[-1], " " * max(2, column - used), note)
        yield from lines

    def line(self, words: str, style: str = "", indent: int = 0) -> Lines:
        return self.row(Text(" " * indent), _text(words, style))

    def more(self, count: int, noun: str, indent: int) -> Lines:
        if count > 0:
            yield from self.line(f"... and {counted(count, noun)}", "dim", indent)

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
        kind = _text(finding.kind.upper(), "bold red") if fails else _text(finding.kind, "yellow")
        rows = list(_details(finding))
        # A row that names the traces has their count already.
        extent = wording.extent(finding) if len(rows) == len(finding.details) else ""
        place = wording.place(finding)
        if not rows or not self.fits(rows[0].lead.cell_len + rows[0].body.cell_len, extent):
            place, extent = ", ".join(filter(None, [place, extent])), ""
        yield from self.row(kind + "  ", _text(finding.message, "bold" if fails else ""), place)
        for index, row in enumerate(rows):
            yield from self.row(row.lead, row.body, "" if index else extent, row.fold)

    def models(self, models: Sequence[Model], title: str) -> Iterator[Lines]:
        yield self.line(title, "bold")
        if len(models) > MOST_DESCRIBED:
            yield self.table(models)
            yield self.guards([model.about(s) for model in models for s in describe(model)])
        else:
            yield from map(self.model, models)

    def table(self, models: Sequence[Model]) -> Lines:
        shown = nlargest(MOST_MODELS, models, key=lambda m: len(m.automaton.transitions))
        yield _text("   traces  states  transitions  rules  model", "dim")
        for model in shown:
            size = f"{model.automaton.size:6,}  {len(model.automaton.transitions):11,}"
            traces = f"{model.traces:,}" if model.traces else "-"  # a baseline has no counts
            figures = Text(f"{traces:>9}  {size}  {len(model.rules):5,}  ")
            yield from self.row(figures, _text(model.title, "bold"))
        yield from self.more(len(models) - len(shown), "smaller model", 2)

    def model(self, model: Model) -> Lines:
        automaton = model.automaton
        size = f"{counted(automaton.size, 'state')}, "
        size += f"{counted(len(automaton.transitions), 'transition')}"
        size += f", from {counted(model.traces, 'trace')}" if model.traces else ""
        yield from self.row(_text(model.title, "bold") + "  ", _text(size, "dim"))
        common = nlargest(MOST_TRACES, model.examples, key=lambda example: example.count)
        traces = [(example.count, _text(model.spell(example.events))) for example in common]
        yield from self.counts("Example traces", traces)
        yield from self.guards(describe(model))
        yield from self.rules(model)

    def guards(self, sentences: Sequence[str]) -> Lines:
        yield from self.counts("Guards", [(0, _text(s)) for s in sentences[:MOST_SENTENCES]])
        yield from self.more(len(sentences) - MOST_SENTENCES, "more guard", 4)

    def rules(self, model: Model) -> Lines:
        sentences = wording.sentences(model, MOST_SENTENCES)
        rules = [(s.support, _by_turns(s.parts, "dim", "")) for s in sentences]
        yield from self.counts("Rules, by support", rules)
        yield from self.more(len(model.rules) - sum(s.rules for s in sentences), "more rule", 4)

    def counts(self, heading: str, rows: Sequence[tuple[int, Text]]) -> Lines:
        """Rows that each start with a count, the largest first. A count of 0 is unknown."""
        if rows:
            yield _text(f"  {heading}", "blue")
        for count, body in rows:
            times = f"{count:,}x  ".rjust(len(f"{rows[0][0]:,}x  ")) if count else ""
            yield from self.row(_text(f"    {times}", "dim"), body)

    def surprises(self, verdicts: Sequence[Verdict]) -> Lines:
        if verdicts:
            yield Text("Most surprising traces", "bold")
        for verdict in verdicts:
            lead = _text(f"  {verdict.surprise:6.1f}  ", "red" if verdict.flagged else "dim")
            yield from self.row(lead, _text(verdict.id), "flagged" if verdict.flagged else "")

    def closing(self, report: Report) -> Lines:
        for words in report.summary:
            yield from self.line(words)
        style = "bold red" if failing(report.findings) else "bold green"
        yield from self.line(f"callshape: {wording.tally(report.findings)}", style)
