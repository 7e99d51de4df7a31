"""Where the report of a pytest run goes."""

import sys
from typing import TYPE_CHECKING, cast

import pytest

from callshape.analyzer.core import files
from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.names import counted, printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.pytest_plugin import FORMATS
from callshape.analyzer.reports import formats, terminal

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter  # public only from pytest 8.4


def write_files(report: Report, config: pytest.Config) -> None:
    for name in FORMATS:
        if not (given := config.getoption(f"callshape_{name}")):
            continue
        path = config.invocation_params.dir / given
        if name == "html":
            from callshape.analyzer.reports import html

            content = html.render(report).encode()
        else:
            content = formats.render(report, cast(formats.Format, name)).encode()
        if name == "markdown" and path.is_file():  # a step summary is shared with other tools
            content = path.read_bytes() + content
        files.write(path, content)


def show(report: Report, config: pytest.Config) -> None:
    reporter = cast("TerminalReporter", config.pluginmanager.get_plugin("terminalreporter"))
    writer = config.get_terminal_writer()
    reporter.section("callshape" if report.findings else "callshape: no findings")
    if not report.findings:  # the usual case, which is not worth importing rich for
        for line in report.summary:
            reporter.line(printable(line))
        return
    width = writer.fullwidth if reporter.isatty else None
    reporter.write(terminal.render(report, width, writer.hasmarkup))
    if config.getoption("callshape_github"):
        reporter.write(formats.render(report, "github"))


def last_word(report: Report | None, errors: list[str], config: pytest.Config) -> None:
    """A run that callshape fails must not end on pytest's own line, which says "passed"."""
    if errors:
        print(f"callshape: {printable(errors[0])}", file=sys.stderr)
    elif (
        report and failing(report.findings) and config.pluginmanager.has_plugin("terminalreporter")
    ):
        count = sum(finding.severity == "fail" for finding in report.findings)
        line = f"callshape fails this run: {counted(count, 'change')} of behaviour"
        config.get_terminal_writer().line(line, red=True, bold=True)
