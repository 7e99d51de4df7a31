import os
import subprocess
import sys
from pathlib import Path
from shutil import copytree

import pytest

from callshape.analyzer import api
from callshape.analyzer.checking.models.language import difference
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.names import short
from callshape.analyzer.evaluation.accuracy import measure
from callshape.analyzer.evaluation.dot import read_dot

APPS = Path(__file__).parents[2] / "demo_apps"


def python(folder, *arguments, status=0):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def in_short_names(model):
    edges = [(t.source, short(t.event), t.target, t.count) for t in model.automaton.transitions]
    return Automaton.build(0, model.automaton.accepting, edges)


@pytest.mark.parametrize("app", ["cvs", "player", "bank"])
def test_an_apps_own_tests_pass_before_and_after_its_fault(app, tmp_path):
    copytree(APPS / app, tmp_path / app)
    assert " passed" in python(tmp_path / app, "-m", "pytest")
    python(tmp_path, APPS / "faulty.py", app, app)
    assert " passed" in python(tmp_path / app, "-m", "pytest")


@pytest.mark.parametrize(
    ("app", "finding"),
    [
        ("cvs", "upload no longer calls Connection.set_file_type"),
        ("player", "Playlist.append comes after Playlist.cue_next"),
        ("bank", "limit moved"),
    ],
)
def test_the_demo_finds_the_fault_and_writes_only_its_own_folder(app, finding, tmp_path):
    assert finding in python(tmp_path, APPS / "run.py", app)
    assert finding in (tmp_path / f".callshape/demo/{app}.html").read_text("utf-8")
    assert [path.name for path in tmp_path.iterdir()] == [".callshape"]


def test_diff_compares_a_baseline_with_another_and_with_a_recording(analyze, tmp_path):
    copytree(APPS / "cvs", tmp_path / "old")
    python(tmp_path, APPS / "faulty.py", "cvs", "new")
    for version in "old", "new":
        python(tmp_path / version, "-m", "pytest", "--callshape-update")
    analyze("record", "-p", "cvs", "-o", "run", "--", sys.executable, "-m", "pytest", "new")
    for new in "new/callshape-baseline", "run":
        findings = analyze("diff", "old/callshape-baseline", new, "--format", "json").json
        assert [(f["kind"], f["subject"]) for f in findings["findings"]] == [("lost", "upload")]


def test_the_demo_fails_when_there_is_no_fault_to_find(tmp_path):
    patch = copytree(APPS, tmp_path / "apps") / "bank/fault.patch"
    patch.write_text(patch.read_text().replace("+REVIEW_ABOVE = 800", "+REVIEW_ABOVE = 500"))
    assert "NOT found" in python(tmp_path, "apps/run.py", "bank", status=1)


HARM = {
    "cvs": """
from cvs import client
from server import Server
remote = client.Remote(Server("repository", {"dev": ""}), "dev", "", "site")
client.upload(remote, "logo.png", b"PNG\\r\\n")
print(client.checkout(remote) == {"logo.png": b"PNG\\r\\n"})
""",
    "player": """
from pathlib import Path
from player import Player
from sessions import make_collection
make_collection(Path.cwd())
player = Player(Path.cwd(), lambda question: "live")
player.press("add dir")
print(player.playlist.current.name == "1.mp3")
""",
}


@pytest.mark.parametrize("app", HARM)
def test_each_fault_does_real_harm(app, tmp_path):
    copytree(APPS / app, tmp_path / "sound")
    python(tmp_path, APPS / "faulty.py", app, "faulty")
    works = [python(tmp_path / version, "-c", HARM[app]) for version in ("sound", "faulty")]
    assert works == ["True\n", "False\n"]


def test_from_15_runs_of_the_player_only_steering_learns_its_specification(tmp_path):
    python(tmp_path, APPS / "player/sessions.py", "runs")
    runs = list(api.read(tmp_path / "runs", view="scenario"))
    specification = read_dot(APPS / "player/specification.dot")
    steered, plain = (
        in_short_names(*api.mine(runs, learner="ktail", steering=steering))
        for steering in ("exact", "off")
    )
    assert len(runs) == 15
    for part, whole in (steered, specification), (specification, steered), (specification, plain):
        assert difference(part, whole) == (Automaton((), {}), True)
    assert measure(plain, specification, seed=1).precision < 0.9


def test_the_cvs_client_keeps_to_its_specification(analyze):
    analyze("record", "-p", "cvs", "-o", "run", "--", sys.executable, "-B", APPS / "cvs/session.py")
    (session,) = api.read("run", view="scenario")
    assert len(session.events) > 50
    assert read_dot(APPS / "cvs/specification.dot").accepts(map(short, session.events))
