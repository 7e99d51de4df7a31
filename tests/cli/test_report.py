"""`analyze report`, `analyze export`, and the options of every command that ends in a report."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def mined(analyze):
    Path("traces.txt").write_text("open read close\n" * 99 + "open read\n")
    assert analyze("mine", "traces.txt", "-o", "model.json").status == 0


def test_traces_alone_give_a_report_with_rules_and_suspects(analyze):
    status, out, err = analyze("traces.txt")
    assert (status, err) == (0, "")
    assert "99x  open read close" in out
    assert "close is always preceded by open and read" in out
    assert "suspect" in out
    assert "traces.txt:100" in out


def test_a_saved_model_gives_the_same_report_as_its_traces(analyze):
    saved = analyze("report", "model.json").out
    assert saved.replace("model.json", "traces.txt") == analyze("traces.txt").out


@pytest.mark.parametrize("option", ["-o", "--html"])
def test_the_page_is_written_beside_any_other_output(analyze, option):
    outcome = analyze("report", "model.json", option, "out/page.html", "--format", "json")
    assert outcome.json["findings"][0]["kind"] == "suspect"
    assert Path("out/page.html").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize("chosen", ["text", "json", "markdown", "github", "sarif"])
def test_a_failure_gives_status_one_in_every_format(analyze, chosen):
    Path("new.txt").write_text("open write close\n")
    status, out, _ = analyze("check", "model.json", "new.txt", "--format", chosen)
    assert status == 1
    assert "write" in out


@pytest.mark.parametrize(
    "command",
    [
        "report traces.txt -o ./traces.txt",
        "export model.json -o model.json",
        "traces traces.txt -o traces.txt",
        "check model.json traces.txt --html model.json",
    ],
)
def test_an_input_is_never_overwritten(analyze, command):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "is an input" in analyze(*command.split()).refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_misspelt_command_is_not_taken_for_a_missing_file(analyze):
    assert "analyze check" in analyze("chekc", "model.json", "traces.txt").refusal


def test_export_takes_its_format_from_the_file_name(analyze):
    assert analyze("export", "model.json", "-o", "model.dot") == (0, "", "")
    assert Path("model.dot").read_text() == analyze("export", "model.json", "--format", "dot").out


def test_export_does_not_write_json_under_the_name_of_a_picture(analyze):
    assert "give --format" in analyze("export", "model.json", "-o", "model.svg").refusal


def test_diff_says_that_options_for_mining_do_not_apply_to_two_models(analyze):
    assert "mined already" in analyze("diff", "model.json", "model.json", "--learner", "efsm").err


def test_export_can_choose_models_by_name(analyze):
    assert len(analyze("export", "model.json", "--only", "tr*").json["models"]) == 1
    assert "'Cart.*'" in analyze("export", "model.json", "--only", "Cart.*").refusal


@pytest.mark.parametrize(
    "command", ["export model.json", "check model.json traces.txt --format json"]
)
def test_json_needs_no_heavy_library(command):
    program = "from callshape.analyzer.cli import main; main()"
    arguments = [sys.executable, "-X", "importtime", "-c", program, *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("{")
    assert imported & {"msgspec", "rich", "jinja2", "networkx"} == {"msgspec"}
