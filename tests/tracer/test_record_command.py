import os
import sys

import pytest

APP = "import shop, sys\ndef main(): shop.work()\nmain()\nprint('out')\nsys.exit(int(sys.argv[1]))"


@pytest.fixture
def record(plain, analyze):
    plain.write("shop.py", "def work(count=1): pass")
    plain.write("app.py", APP)
    return lambda *options, status=0: analyze(
        "record", *options, "--", sys.executable, "app.py", status, "--token=hunter2"
    )


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_command_keeps_its_output_and_status_but_not_its_arguments(plain, record):
    assert record("-p", "shop", "-o", "recording", status=7) == (7, "out" + os.linesep, "")
    assert (list(plain.runs), plain.trees, plain.complete) == (["app.py"], ["work"], True)
    assert b"hunter2" not in b"".join(snapshot(plain.folder).values())


def test_with_no_options_the_projects_own_code_is_recorded(plain, record):
    assert "analyze .callshape/recording" in record().err
    plain.folder = plain.root / ".callshape/recording"
    assert [call.function.name for call in plain.calls] == ["app:main", "shop:work"]


def test_settings_give_the_packages_and_values(plain, record):
    plain.write("pyproject.toml", "[tool.callshape]\npackages = ['shop']\nvalues = ['work']")
    record("-o", "recording")
    assert [call.values for call in plain.calls] == [{"count": 1, "return": None}]


def test_a_module_that_is_run_as_a_program_keeps_its_name(plain):
    plain.write("shop/__init__.py", "")
    plain.write("shop/cli.py", "class A:\n  def main(self): pass\nA().main()")
    for how in ["-m", "shop.cli"], ["shop/cli.py"]:
        plain.command(*how)
        (call,) = plain.calls
        assert (call.function.name, call.receiver.type) == ("shop.cli:A.main", "shop.cli:A")


def test_a_recording_is_replaced_unless_it_is_to_be_added_to(plain, record):
    record("-o", "recording")
    plain.write("recording/notes.txt", "mine")
    record("-o", "recording")
    record("-o", "recording", "--append")
    assert list(plain.runs) == ["app.py", "app.py #2"]
    assert (plain.folder / "notes.txt").read_text() == "mine"


def test_a_folder_that_is_not_a_recording_is_left_alone(plain, record):
    plain.write("recording/thesis.txt", "years of work")
    assert "is not a recording" in record("-o", "recording").refusal
    assert snapshot(plain.folder) == {"thesis.txt": b"years of work"}


@pytest.mark.skipif(os.name != "posix", reason="asks whether a process is alive")
def test_a_recording_that_is_still_being_made_is_not_replaced(plain, record):
    with plain.recording():
        assert "is still recording" in record("-o", "recording").refusal


def test_a_package_that_matches_nothing_fails_and_costs_no_older_recording(plain, record):
    record("-o", "recording")
    before = snapshot(plain.folder)
    status, _, error = record("-p", "shoop", "-o", "recording")
    assert (status, error.count("\n")) == (2, 1)
    assert "no code of the package shoop ran" in error
    assert snapshot(plain.folder) == before


def test_one_wrong_package_among_several_fails_but_keeps_the_rest(plain, record):
    status, _, error = record("-p", "shop", "-p", "shoop", "-o", "recording")
    assert (status, "shoop" in error, plain.trees) == (2, True, ["work"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["-p", "src/shop", "--", "python"], "not the name of a package"),
        (["--", sys.executable, "-c", "pass"], "nothing was recorded"),
        ([], "COMMAND"),
    ],
)
def test_what_cannot_be_recorded_gets_one_line_and_leaves_nothing(plain, analyze, arguments, cause):
    assert cause in analyze("record", "-o", "recording", *arguments).refusal
    assert not plain.folder.exists()
