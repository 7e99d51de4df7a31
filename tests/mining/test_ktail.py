import random
from itertools import combinations
from pathlib import Path

import pytest

from brute_force import keeps, language, random_traces, set_of, traces_of
from callshape.analyzer import api
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.mining.prefix_tree import PrefixTree
from callshape.analyzer.mining.steering import broken_rules

UPLOAD, DELETE, CROSSED = "UP W X G T S A O Y", "DEL W X G C L D O Y", "UP W X G C L D O Y"


def ktail(traces, **options):
    (model,) = api.mine(traces_of(*traces), learner="ktail", **options)
    return model


@pytest.mark.parametrize(
    ("steering", "crosses"), [("off", True), ("exact", False), ("approximate", False)]
)
def test_steering_keeps_the_papers_two_traces_apart(steering, crosses):
    automaton = ktail([UPLOAD, DELETE], steering=steering).automaton
    assert automaton.accepts(CROSSED.split()) == crosses


def test_the_approximate_check_misses_what_the_exact_one_catches():
    traces = ["close open x y close", "close x y", "open close"]
    rules = {"": tuple(r for r in ktail(traces).rules if r.pre + r.post == ("open", "close"))}
    leaky = "close open x y".split()
    assert ktail(traces, k=1, rules=rules, steering="approximate").automaton.accepts(leaky)
    assert not ktail(traces, k=1, rules=rules).automaton.accepts(leaky)


@pytest.mark.parametrize("seed", range(30))
def test_plain_ktail_merges_the_nodes_with_equal_futures(seed):
    rng = random.Random(seed)
    traces, k = random_traces(rng, alphabet="ab"), seed % 5

    def future(prefix):
        tails = [trace[len(prefix) :] for trace in traces if trace[: len(prefix)] == prefix]
        return frozenset(tail[:i] for tail in tails for i in range(k + 1))

    edges = [(future(t[:i]), e, future(t[: i + 1]), 1) for t in traces for i, e in enumerate(t)]
    expected = Automaton.build(future(()), {future(trace): 1 for trace in traces}, edges)
    mined = ktail(traces, k=k, steering="off").automaton
    assert mined.size == expected.size
    assert language(mined, 5) == language(expected, 5)
    assert sum(t.count for t in mined.transitions) == sum(map(len, traces))


@pytest.mark.parametrize("seed", range(40))
def test_a_steered_model_accepts_its_traces_and_keeps_its_rules_in_any_order(seed):
    rng = random.Random(seed)
    traces, options = random_traces(rng), {"k": 1 + seed % 2, "max_rule_length": 2 + seed % 3}
    model = ktail(traces, **options)
    assert all(map(model.automaton.accepts, traces))
    assert not broken_rules(model.automaton, model.rules)
    assert ktail(rng.sample(traces, len(traces)), **options).automaton == model.automaton


@pytest.mark.parametrize("seed", range(60))
def test_long_runs_merge_as_far_as_the_rules_allow_and_no_further(seed, monkeypatch):
    monkeypatch.setattr("callshape.analyzer.mining.ktail.LONG_RUN", 2)
    rng = random.Random(seed)
    first = rng.choices("abcd", k=rng.randint(1, 40))
    forks = [first[: rng.randint(1, 40)] + rng.choices("abcd", k=seed % 9) for _ in range(seed % 3)]
    traces = [first, *forks]
    model = ktail(traces, k=0, max_rule_length=2 + seed % 4 // 3)
    automaton = model.automaton
    assert all(map(automaton.accepts, traces))
    assert sum(t.count for t in automaton.transitions) == sum(map(len, traces))
    assert not broken_rules(automaton, model.rules)
    for p, q in combinations(range(automaton.size), 2):
        assert broken_rules(merged(automaton, p, q), model.rules)


def test_long_rules_keep_apart_only_the_states_that_they_must():
    for rng in map(random.Random, range(300)):
        traces = [rng.choices("abc", k=rng.randint(3, 7)) for _ in range(2)]
        model = ktail(traces, k=0, max_rule_length=3)
        for p, q in combinations(range(model.automaton.size), 2):
            assert broken_rules(merged(model.automaton, p, q), model.rules), traces


@pytest.mark.parametrize("seed", range(30))
def test_rules_that_others_imply_make_no_difference_to_the_merges(seed, monkeypatch):
    monkeypatch.setattr("callshape.analyzer.mining.ktail.LONG_RUN", 2)
    trace = random.Random(seed).choices("abcdefghij", k=40)
    every = ktail([trace], k=seed % 2)
    monkeypatch.setattr("callshape.analyzer.mining.rules.pairs.MOST_RULES", 0)
    few = ktail([trace], k=seed % 2)
    assert len(few.rules) < len(every.rules)
    assert few.automaton == every.automaton


def merged(automaton, p, q):
    name = [p if state == q else state for state in range(automaton.size)]
    edges = [(name[t.source], t.event, name[t.target], 1) for t in automaton.transitions]
    return Automaton.build(0, {name[state]: 1 for state in automaton.accepting}, edges)


@pytest.mark.parametrize("seed", range(20))
def test_what_was_kept_out_fits_plain_ktail_and_breaks_the_named_rule(seed):
    traces = [*random_traces(random.Random(seed)), UPLOAD.split(), DELETE.split()]
    model, plain = ktail(traces, support=0), ktail(traces, support=0, steering="off")
    rules = {rule.sentence(): rule for rule in model.rules}
    assert model.findings
    for finding in model.findings:
        assert plain.automaton.accepts(finding.path)
        assert not model.automaton.accepts(finding.path)
        assert not keeps(finding.path, rules[dict(finding.details)["rule"]])


def test_a_trace_that_breaks_what_nearly_all_keep_is_suspect(analyze):
    Path("t.txt").write_text("open read close\nopen write close\n" * 20 + "open write\n")
    findings = analyze("t.txt", "--format", "json").json["findings"]
    (suspect,) = [finding for finding in findings if finding["kind"] == "suspect"]
    assert suspect["message"] == "1 of 41 traces had open without a later close"
    assert suspect["traces"] == ["t.txt:41"]


@pytest.mark.parametrize("seed", range(10))
def test_a_suspect_is_found_late_among_many_traces(seed):
    rng = random.Random(seed)
    traces = [["open", *rng.choices("abcdef", k=8), "close"] for _ in range(400)]
    traces[culprit := rng.randrange(400)].pop()
    suspects = [f for f in ktail(traces, k=1).findings if f.kind == "suspect"]
    assert [finding.traces for finding in suspects] == [(f"t{culprit + 1}",)]


def test_a_common_alternative_is_not_suspect():
    model = ktail(["open read close"] * 30 + ["open read"] * 10)
    assert [finding.kind for finding in model.findings] == []


@pytest.mark.parametrize("seed", range(10))
def test_the_prefix_tree_has_one_node_for_each_prefix(seed):
    rng = random.Random(seed)
    traces = [tuple(rng.choices("ab", k=rng.randint(0, 4))) for _ in range(12)]
    tree = PrefixTree(set_of(*traces).counts, negatives={("a", "c")})
    prefixes = [()]
    for parent, event, _ in tree.edges():
        prefixes.append((*prefixes[parent], event))
    assert prefixes == sorted({t[:i] for t in [*traces, ("a", "c")] for i in range(5)})
    assert tree.visits == [sum(t[: len(p)] == p for t in traces) for p in prefixes]
    assert [prefixes[node] for node in tree.rejects] == [("a", "c")]
