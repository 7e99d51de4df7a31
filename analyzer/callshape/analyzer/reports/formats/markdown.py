"""A report as Markdown, for a step summary or a pull request.

Users' text stands only in code spans and blocks, where it cannot become a link or a mention.
"""

import re

from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import counted, printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports import wording

MOST_BYTES = 1_000_000  # GitHub drops a step summary of more than 1 MiB


def render(report: Report) -> str:
    blocks = [f"## callshape: {wording.tally(report.findings)}"]
    blocks.append(_block([report.title, *report.summary]))
    room = MOST_BYTES - len("".join(blocks).encode())
    for index, finding in enumerate(report.findings):
        section = _section(finding)
        if (room := room - len(section.encode()) - 2) < 0:
            blocks.append(f"Left out for size: {counted(len(report.findings) - index, 'finding')}.")
            break
        blocks.append(section)
    return wording.outside_ci_syntax("\n\n".join(blocks)) + "\n"


def _section(finding: Finding) -> str:
    mark = "Failure" if finding.severity == "fail" else "Note"
    heading = f"### {mark}, {finding.kind}: {_span(finding.message)}"
    place = wording.place(finding)
    where = " ".join(filter(None, [place and _span(place), wording.extent(finding)]))
    rows = wording.rows(finding)
    width = max((len(label) for label, _ in rows), default=0)
    details = _block([f"{label:{width}}  {text}" for label, text in rows]) if rows else ""
    return "\n\n".join(filter(None, [heading, where, details]))


def _span(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {printable(text)} {fence}"


def _block(lines: list[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
