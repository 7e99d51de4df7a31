from pathlib import Path
from random import Random

import pytest

DOOR = """digraph { __start0 -> a; a -> b [label=open]; b -> b [label=read]
          b -> c [label=close]; b -> c [label=abort]; c [shape=doublecircle] }"""


@pytest.fixture
def files(analyze):
    Path("door.dot").write_text(DOOR)
    Path("good.txt").write_text("".join(f"open {'read ' * (n % 5)}close\n" for n in range(40)))
    Path("bad.txt").write_text("close open\nread\nopen read close\nopen open close\n")


def test_traces_and_their_saved_model_get_the_same_precision_and_recall(analyze, files):
    analyze("mine", "good.txt", "-o", "model.json")
    direct, saved = (
        analyze("evaluate", what, "--reference", "door.dot", "--format", "json").json
        for what in ("good.txt", "model.json")
    )
    [result] = direct["models"]
    assert direct == saved
    assert (result["precision"], result["missing"]) == (1, ["open", "abort"])
    assert result["recall"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("reference", ["model.json", "exported.dot"])
def test_a_model_is_a_perfect_match_for_itself(analyze, files, reference):
    analyze("mine", "good.txt", "-o", "model.json")
    Path("exported.dot").write_text(analyze("export", "model.json", "--format", "dot").out)
    lines = analyze("evaluate", "model.json", "--reference", reference).out.splitlines()
    assert [line.split() for line in lines[1:]] == [["traces", "1.000", "1.000", "1.000"]]


def test_given_negatives_are_all_counted_even_where_they_are_real(analyze, files):
    result = analyze("evaluate", "good.txt", "--negatives", "bad.txt", "--format", "json").json
    assert (result["traces"], result["sensitivity"]) == (40, 1)
    assert result["negatives"] == {"given": {"traces": 4, "specificity": 0.75}}


def test_guards_catch_the_changed_values_that_the_same_learner_misses_without(analyze):
    random, rows = Random(1), ["case,event,amount"]
    for case in range(100):
        amount = random.randrange(10, 100, 10)
        rows += [f"{case},ask,{amount}", f"{case},{'pay' if amount < 50 else 'review'},"]
    Path("log.csv").write_text("\n".join(rows))
    rows = analyze("evaluate", "log.csv", "--learner", "efsm").out.splitlines()
    figures = {row.split()[0]: row.split()[2:] for row in rows}
    assert rows[0].split() == "5 folds traces efsm exact fit without guards".split()
    assert figures["sensitivity"] == ["1.000"] * 3
    assert figures["values"] == ["1.000", "1.000", "0.000"]


def test_proofs_are_tested_against_shuffled_and_foreign_ones(analyze):
    def theory(*proofs):
        return "".join(f"Lemma l{n} : True. Proof. {p} Qed.\n" for n, p in enumerate(proofs))

    Path("Ours.v").write_text(theory(*["intros. simpl. auto."] * 10))
    Path("Theirs.v").write_text(theory("split. ring.", "intros. simpl. auto."))
    result = analyze("evaluate", "Ours.v", "--foreign", "Theirs.v", "--format", "json").json
    assert (result["learner"], result["mean"]) == ("efsm", 1)
    assert {k: v["traces"] for k, v in result["negatives"].items()} == {
        "foreign": 1,
        "shuffled": 10,
    }


def test_the_papers_tables_repeat_from_a_seed_and_show_what_steering_gains(analyze):
    first, second = (
        analyze("evaluate", "--paper", "--repeats", 1, "--format", "json").json["tables"]
        for _ in range(2)
    )
    for row in (row for table in first + second for row in table["rows"]):
        del row["seconds"]
    assert first == second
    assert [table["table"] for table in first] == [3, 4, 5]
    player = {r["learner"]: r["precision"] for r in first[0]["rows"] if r["model"] == "player"}
    assert player["kTail"] < player["kTail, exact steering"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("", "give some traces"),
        ("bad.txt", "5 folds need 5 traces"),
        ("good.txt --paper", "--paper takes no traces"),
        ("good.txt --repeats 2", "goes with --paper"),
        ("good.txt --reference door.dot --folds 3", "takes no --folds"),
        ("good.txt --reference absent.dot", "absent.dot"),
        ("good.txt --reference bad.txt", "not a reference automaton"),
        ("good.txt --negatives absent.txt", "absent.txt"),
        ("door.txt --reference door.dot", "share no event"),
        ("door.txt --folds 2", "no negative traces"),
    ],
)
def test_a_job_that_cannot_be_done_is_refused_with_the_cause(analyze, files, args, cause):
    Path("door.txt").write_text("knock\nknock\n")
    assert cause in analyze("evaluate", *args.split()).refusal


@pytest.mark.parametrize("label", ["read, write", r"read\nwrite", "read, write [size > 0]"])
def test_a_label_may_list_events_and_have_a_guard(analyze, label):
    Path("runs.txt").write_text("open read close\nopen write close\n")
    edges = f'a -> b [label=open]; b -> c [label="{label}"]; c -> d [label=close]'
    Path("runs.dot").write_text(f"digraph {{ {edges}; d [shape=doublecircle] }}")
    result = analyze("evaluate", "runs.txt", "-k", 2, "--reference", "runs.dot", "--format", "json")
    assert result.json["models"][0]["f1"] == 1


def test_negatives_that_no_model_is_about_are_refused(analyze, files):
    Path("other.json").write_text('{"subject": "shop:pay", "events": ["close"]}')
    assert "shop:pay" in analyze("evaluate", "good.txt", "--negatives", "other.json").refusal


def test_swapping_events_that_overlapped_makes_no_negative(analyze):
    Path("runs.json").write_text('{"events": ["a", "b", "c"], "concurrent": [["a", "b"]]}\n' * 40)
    result = analyze("evaluate", "runs.json", "--generate", "swapped", "--format", "json").json
    assert result["negatives"] == {"swapped": {"traces": 40, "specificity": 1}}
