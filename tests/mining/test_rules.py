import random
from collections import Counter
from pathlib import Path

import pytest

from brute_force import claims, defined_rules, keeps, random_rule, random_traces, set_of
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.mining.rules import growth, mine_rules, pairs
from callshape.analyzer.mining.rules.given import read_rules, spell

UPLOAD, DELETE = "UP W X G T S A O Y", "DEL W X G C L D O Y"


def test_the_papers_two_traces_have_44_future_and_40_past_rules():
    kinds = Counter(rule.kind for rule in mine_rules(set_of(UPLOAD, DELETE)))
    assert kinds == {"future": 44, "past": 40}


@pytest.mark.parametrize("seed", range(30))
def test_pairs_are_those_of_the_definition(seed, monkeypatch):
    monkeypatch.setattr(pairs, "FIRST_BATCH", 1)
    monkeypatch.setattr(pairs, "MOST_EXCEPTIONS", seed % 3)
    rng = random.Random(seed)
    traces = random_traces(rng, count=rng.choice([3, 10, 40, 400]))
    support, confidence = rng.choice([0, 0.2, 0.5, 1]), rng.choice([1, 1, 0.8, 0.5])
    expected = sorted(defined_rules(traces, support, confidence, 2))
    assert mine_rules(set_of(*traces), support, confidence) == expected


def test_a_premise_with_exactly_the_least_support_counts():
    rules = mine_rules(set_of(*["a b"] * 3, *["c"] * 12))
    assert Rule("future", ("a",), ("b",), 3) in rules


@pytest.mark.parametrize("seed", range(12))
def test_long_rules_hold_and_say_all_that_the_defined_ones_say(seed):
    rng = random.Random(seed)
    traces = [tuple(rng.choices("abc", k=rng.randint(3, 7))) for _ in range(3)]
    defined, mined = set(defined_rules(traces, 0, 1, 4)), mine_rules(set_of(*traces), 0, 1, 4)
    assert set(mined) <= defined
    for _ in range(300):
        other = tuple(rng.choices("abc", k=rng.randint(1, 7)))
        assert all(keeps(other, r) for r in mined) == all(keeps(other, r) for r in defined)


def test_a_long_rule_says_what_no_pair_can():
    traces = set_of("lock write flush", "write", "lock", "flush")
    assert ("future", ("lock", "write"), ("flush",)) in claims(mine_rules(traces, max_length=3))


def test_long_rules_that_follow_from_pairs_are_left_out():
    traces = set_of("a b c d")
    assert mine_rules(traces, max_length=4) == mine_rules(traces)


@pytest.mark.parametrize("limit", ["BUDGET", "MOST_FOUND"])
def test_too_many_candidates_are_refused(limit, monkeypatch):
    monkeypatch.setattr(growth, limit, 1000)
    with pytest.raises(CallshapeError, match="--max-rule-length"):
        mine_rules(set_of("a b c d e f g " * 5), max_length=5)


def test_past_the_limit_only_rules_that_follow_from_others_go(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_RULES", 4)
    rules = [spell(rule) for rule in mine_rules(set_of("d a c b"))]
    assert rules == ["a -> c", "c -> b", "d -> a", "a <- d", "b <- c", "c <- a"]


@pytest.mark.parametrize("seed", range(5))
def test_a_rule_knows_whether_a_trace_breaks_it(seed):
    rng = random.Random(seed)
    for _ in range(200):
        rule, trace = random_rule(rng), tuple(rng.choices("abc", k=rng.randint(0, 6)))
        assert (rule.broken_at(trace) is None) == keeps(trace, rule)


def test_odd_names_survive_the_rule_file(tmp_path):
    names = ["a b", "->", "x<-y", '"', "#1", "[m]", "né\n", "a\u2028b", "-", "<", "\\", "a-"]
    rules = tuple(Rule("past", (name, "z"), (name,)) for name in names)
    (tmp_path / "rules").write_text("\n".join(map(spell, rules)), "utf-8")
    assert read_rules(tmp_path / "rules") == {"": rules}


@pytest.fixture
def mined_with(analyze):
    """Mine the paper's traces with a rule file, and say if the crossed trace is flagged."""
    Path("traces.txt").write_text(f"{UPLOAD}\n{DELETE}\n")
    Path("crossed.txt").write_text("UP W X G C L D O Y\n")

    def run(rules):
        Path("rules.txt").write_bytes(rules.encode())
        mined = analyze("mine", "traces.txt", "-o", "m", "--learner=ktail", "--rules=rules.txt")
        return mined if mined.status else analyze("check", "m", "crossed.txt").status == 1

    return run


def test_the_written_rules_steer_when_passed_back(analyze, mined_with):
    assert mined_with(analyze("rules", "traces.txt").out) is True


def test_deleted_rules_no_longer_steer(mined_with):
    assert mined_with("W -> X\n") is False


@pytest.mark.parametrize(
    "text", ["UP -> S", "\ufeff  UP->S  # why\r\n\r\n", "[traces]\nD <- DEL W"]
)
def test_a_typed_rule_steers(mined_with, text):
    assert mined_with(text) is True


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("W -> S", "`W -> S` is broken by the training trace traces.txt:2"),
        ("UP => S", "rules.txt:1: expected a rule"),
        ("\nUP ->", "rules.txt:2: expected a rule"),
        ("DELL -> D", "did you mean 'DEL'"),
        ("[other]\nUP -> S", "the model 'other'"),
    ],
)
def test_a_wrong_rule_is_an_error_that_names_the_cause(mined_with, text, cause):
    assert cause in mined_with(text).refusal


def test_weak_rules_are_written_as_comments(analyze):
    Path("traces.txt").write_text("a b\n" * 9 + "a\n")
    analyze("rules", "traces.txt", "--confidence", 0.9, "-o", "rules.txt")
    assert "holds in 90.0%" in Path("rules.txt").read_text()
    assert [spell(rule) for rule in read_rules("rules.txt")[""]] == ["b <- a"]
