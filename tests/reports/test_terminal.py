import io
import sys
import threading

import pytest
from msgspec.structs import replace
from rich.cells import cell_len
from rich.text import Text

from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.reports import terminal
from report_samples import AWKWARD, awkward, function, guarded, lost_call


def test_a_finding_says_what_was_what_is_and_what_to_do():
    assert terminal.render(lost_call(), 100).splitlines() == [
        "LOST  Store.write no longer calls os.fsync                shop/store.py:10, edited",
        "  was  write flush fsync close                            in 77 tests",
        "  now  write flush close",
        "  see     pytest tests/test_store.py::test_write",
        "  accept  analyze accept 3f2a",
        "",
        "changed  Cart.save calls in another order",
        "",
        "3 tests were left out",
        "callshape: 1 failure, 1 note",
    ]


@pytest.mark.parametrize("width", [64, 80])
def test_everything_but_a_command_is_folded_to_the_width(width):
    lines = terminal.render(awkward(), width, models=True).splitlines()
    assert max(cell_len(line) for line in lines if not line.startswith("  see")) <= width
    assert {f"  see  {shown}" for shown in AWKWARD.values()} <= set(lines)


def test_nothing_comes_between_what_was_and_what_is():
    assert terminal.render(lost_call(), 40).splitlines()[2:6] == [
        "      shop/store.py:10, edited, in 77",
        "      tests",
        "  was  write flush fsync close",
        "  now  write flush close",
    ]


def test_piped_output_has_no_colour_and_no_folds(capsys):
    message = "a long sentence " * 20 + "ends"
    terminal.show(Report("", findings=[replace(lost_call().findings[0], message=message)]))
    out = capsys.readouterr().out
    assert message in out
    assert "\x1b" not in out


def test_colour_changes_no_character():
    coloured = terminal.render(awkward(), 80, colour=True, models=True)
    assert "\x1b[1;31m" in coloured
    plain = terminal.render(awkward(), 80, models=True)
    assert Text.from_ansi(coloured).plain.rstrip() == plain.rstrip()


def test_names_are_text_and_never_markup_or_escapes():
    report = awkward()
    for models in report.models, report.models[:1]:
        lines = terminal.render(replace(report, models=models), models=True).split("\n")
        assert all(line.isprintable() for line in lines)
        assert {f"  was  {shown}" for shown in AWKWARD.values()} <= set(lines)


@pytest.mark.parametrize("width", [None, *range(26, 40)])
def test_no_line_is_a_workflow_command_wherever_it_is_folded(width):
    words = "::error::a ##[error]b " * 5
    report = Report("", findings=[replace(lost_call().findings[0], message=words)], summary=[words])
    for line in terminal.render(report, width).splitlines():
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_a_terminal_that_lacks_a_character_gets_its_code(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    terminal.show(Report("", summary=["café"]))
    assert sys.stdout.buffer.getvalue().startswith(b"caf\\xe9")


def test_all_failures_are_printed_but_only_the_first_notes():
    lost, note = lost_call().findings
    text = terminal.render(Report("", findings=[lost] * 30 + [note] * 25))
    assert (text.count("LOST"), text.count("changed")) == (30, 10)
    assert "15 more notes" in text


def test_rules_with_one_premise_share_a_sentence():
    text = terminal.render(lost_call(), models=True)
    assert "77x  file.write is always followed by file.flush and file.close" in text
    assert "always" not in terminal.render(lost_call())


@pytest.mark.parametrize("others", [0, 5])
def test_guards_are_described_however_many_models_there_are(others):
    models = [guarded(), *[function("app:C.f", ["step"])] * others]
    text = terminal.render(Report("", models), models=True)
    assert "pay follows withdraw with amount <= 500" in text


def test_of_many_models_the_largest_are_listed():
    models = [function(f"app:C.f{n}", ["step"] * n) for n in range(40)]
    text = terminal.render(Report("", models), models=True)
    assert text.index("C.f39") < text.index("C.f25") < text.index("25 smaller models")


def test_the_most_surprising_traces_are_listed():
    verdicts = [Verdict(f"run-{n}", n == 7, surprise=n) for n in (7, 6)]
    lines = terminal.render(Report("", surprising=verdicts)).splitlines()
    assert [line.split() for line in lines[1:3]] == [["7.0", "run-7", "flagged"], ["6.0", "run-6"]]


def test_progress_is_silent_when_piped(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    with terminal.progress("Mining"):
        pass
    assert capsys.readouterr() == ("", "")


def test_long_work_at_a_terminal_shows_progress(monkeypatch):
    seen = threading.Event()

    class Screen(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "Mining [bold]" in text:
                seen.set()
            return len(text)

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", Screen())
    with terminal.progress("Mining [bold]"):
        assert seen.wait(30)
