import json
import os
from pathlib import Path

import pytest

from brute_force import traces_of
from callshape.analyzer import load, mine, save
from callshape.analyzer.core import files

TRACES = ["UP W X G T S A O Y", "DEL W X G C L D O Y"]


@pytest.fixture
def saved(analyze):
    Path("t.txt").write_text("\n".join(TRACES))
    analyze("mine", "t.txt", "-o", "m.json")
    return Path("m.json")


@pytest.mark.parametrize("learner", ["auto", "ktail"])
def test_a_model_is_the_same_after_saving_and_loading(tmp_path, learner):
    models = mine(traces_of(*TRACES), learner=learner)
    save(models, tmp_path / "new/model.json")
    assert load(tmp_path / "new/model.json") == models


def test_a_model_that_an_editor_reformatted_is_the_same(saved):
    models = load(saved)
    text = json.dumps(json.loads(saved.read_text()), indent=2, sort_keys=True)
    saved.write_text(text, "utf-8-sig", newline="\r\n")
    assert load(saved) == models


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "not a callshape model"),
        (lambda text: '{"data": []}', "not a callshape model"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "upgrade"),
        (lambda text: text.replace('"source":0', '"source":77', 1), "damaged"),
        (lambda text: text.replace('"target":1', '"target":-1', 1), "damaged"),
        (lambda text: text.replace('"pre":["A"]', '"pre":[]'), "damaged"),
    ],
)
def test_a_bad_model_file_is_one_clear_line(analyze, saved, damage, cause):
    saved.write_text(damage(saved.read_text()))
    assert cause in analyze("check", saved, "t.txt").refusal


def test_a_missing_model_is_one_clear_line(analyze, saved):
    assert "nowhere.json: No such file" in analyze("check", "nowhere.json", "t.txt").refusal


def test_output_never_replaces_the_input(analyze, saved):
    for command in "mine", "rules":
        assert "t.txt" in analyze(command, "t.txt", "-o", "./t.txt").refusal
    assert Path("t.txt").read_text() == "\n".join(TRACES)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write(tmp_path / "out", "old")
    with pytest.raises(KeyboardInterrupt), files.replacing(tmp_path / "out") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), (tmp_path / "out").read_text()) == (["out"], "old")


def test_a_model_of_version_1_opens_whole(tmp_path):
    sample = Path(__file__).with_name("samples") / "model-1.json"
    guarded, *_ = models = load(sample)
    events = "bank:open", "bank:ask", "bank:pay", "bank:close"
    fits = [guarded.automaton.accepts(events, [{}, {"amount": n}, {}, {}]) for n in (100, 900)]
    assert fits == [True, False]
    save(models, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(sample.read_text())
