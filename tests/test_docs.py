"""Runs the examples of each page in order, in a fresh folder with a copy of the demo apps."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from callshape.analyzer.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "demo_apps/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


def script_for(page):
    """One shell script, so that `cd` lasts. A status of 1 means findings, and is fine."""
    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            yield f"mkdir -p \"$(dirname '{title}')\"; cat > '{title}' <<'END'\n{body}END"
        elif language == "python":
            yield f"cat > example.py <<'END'\n{body}END\npython example.py || exit"
        elif language == "console":
            for command in COMMAND.findall(body):
                yield f"{command}\n[ $? -le 1 ] || exit 2"


@pytest.mark.parametrize("page", [page for page in PAGES if any(script_for(page))], ids=name_of)
def test_the_examples_run(page, tmp_path):
    if "$ analyze prove" in page.read_text("utf-8") and not shutil.which("coqtop"):
        pytest.skip("needs Coq")
    shutil.copytree(ROOT / "demo_apps", tmp_path / "demo_apps")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    done = subprocess.run(
        ["bash", "-xc", "\n".join(script_for(page))],
        cwd=tmp_path,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert "Traceback" not in done.stderr
    assert not re.search(r"^(FAILED|ERROR) ", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_shows_an_example_and_has_its_options_in_the_reference(analyze, command):
    shown = analyze(command, "--help").out
    assert re.search(r"Examples?:\n +(analyze|pytest) ", shown)
    options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", shown, re.MULTILINE)) - {"--help"}
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [option for option in options if option not in reference] == []
