import random
from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace

from brute_force import language, random_automaton, random_traces, traces_of
from callshape.analyzer import api
from callshape.analyzer.checking.traces.repair import smallest_edit

TRAINING = ["open seek write flush sync close", "open read close", "open seek read close"]


def findings(*lines):
    models = api.mine(traces_of(*TRAINING), learner="ktail", k=4)
    return api.check(models, traces_of(*lines)).findings


def test_a_finding_says_where_what_was_expected_the_edit_and_the_rule():
    (finding,) = findings("open seek write flush close")
    assert finding.message == "close comes after flush"
    assert dict(finding.details) == {
        "trace": "open seek write flush close",
        "expected": "sync",
        "to fit": "insert sync before close",
        "breaks": "flush is always followed by sync",
    }


@pytest.mark.parametrize(
    ("line", "edit"),
    [
        ("open seek write sync flush close", "swap sync and flush"),
        ("open read close close", "remove close"),
        ("open read", "insert close at the end"),
        ("open read quit", "replace quit with close"),
        ("read close", "insert open before read"),
    ],
)
def test_each_kind_of_edit_is_found(line, edit):
    (finding,) = findings(line)
    assert dict(finding.details)["to fit"] == edit


def test_one_cause_is_one_finding_wherever_it_shows():
    (finding,) = findings("open read", "open seek write flush sync", "open read", "open read close")
    assert (finding.count, set(finding.traces)) == (3, {"t1", "t2", "t3"})


def test_the_command_gives_a_verdict_for_each_trace_in_order(analyze):
    Path("old.txt").write_text("\n".join(TRAINING))
    Path("new.txt").write_text("open read close\nopen close\nopen read close\n")
    analyze("mine", "old.txt", "-o", "model.json", "--learner", "ktail")
    checked = analyze("check", "model.json", "new.txt", "--format", "json")
    assert checked.status == 1
    assert [trace["flagged"] for trace in checked.json["traces"]] == [False, True, False]
    assert analyze("check", "model.json", "old.txt").status == 0


def test_a_report_without_verdicts_says_the_same():
    rng = random.Random(1)
    models = api.mine(random_traces(rng, count=30), learner="ktail")
    traces = random_traces(rng, count=200)
    full = api.check(models, traces)
    assert api.check(models, traces, verdicts=False) == replace(full, verdicts=None)
    ranked = sorted(full.verdicts, key=lambda v: (v.surprise, v.flagged), reverse=True)
    assert full.surprising == ranked[:5]
    assert [full.verdicts[0], *full.verdicts[1:]] == list(full.verdicts)
    assert Counter(v.finding for v in full.verdicts if v.finding) == {
        finding.id: finding.count for finding in full.findings
    }


def test_a_trace_that_stands_for_several_counts_as_many():
    models = api.mine(traces_of(*TRAINING), learner="ktail", k=4)
    report = api.check(models, [replace(t, times=3) for t in traces_of("open", "open read close")])
    assert (report.findings[0].count, report.summary) == (3, ["3 of 6 traces flagged"])


def test_a_run_that_was_not_fully_recorded_is_not_blamed_for_what_it_lacks():
    models = api.mine(traces_of(*TRAINING), learner="ktail", k=4)
    traces = [replace(t, partial=True) for t in traces_of("open write", "close open")]
    assert [verdict.flagged for verdict in api.check(models, traces).verdicts] == [False, True]


def test_the_order_of_overlapping_events_is_not_blamed_for_another_fault():
    overlap = frozenset([("price", "stock")])
    models = api.mine(replace(t, concurrent=overlap) for t in traces_of("auth price stock pay"))
    (finding,) = api.check(models, traces_of("price stock pay", "stock price pay")).findings
    assert (finding.count, dict(finding.details)["to fit"]) == (2, "insert auth before price")


def test_a_fault_deep_in_a_long_trace_is_explained():
    models = api.mine(traces_of("a b c " * 5), learner="ktail", steering="off")
    (finding,) = api.check(models, traces_of("a b c " * 900 + "a c " + "a b c " * 900)).findings
    assert dict(finding.details)["to fit"] == "insert b before c"
    assert len(dict(finding.details)["trace"]) < 80


def distance(a, b):
    """Insertions, removals, replacements, and swaps of neighbours."""
    d = {(i, j): i + j for i in range(len(a) + 1) for j in range(len(b) + 1)}
    for i, j in d:
        if i and j:
            d[i, j] = min(
                d[i - 1, j] + 1, d[i, j - 1] + 1, d[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            )
        if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
            d[i, j] = min(d[i, j], d[i - 2, j - 2] + 1)
    return d[len(a), len(b)]


@pytest.mark.parametrize("seed", range(40))
def test_the_edit_makes_the_trace_fit_and_none_is_smaller(seed):
    rng = random.Random(seed)
    automaton, trace = random_automaton(rng), tuple(rng.choices("abcd", k=rng.randint(0, 4)))
    edits, mended = smallest_edit(automaton, trace, 0), list(trace)
    for action, at, event in reversed(edits):
        mended[at : at + {"insert": 0, "swap": 2}.get(action, 1)] = (
            mended[at : at + 2][::-1] if action == "swap" else [event] * bool(event)
        )
    assert automaton.accepts(mended)
    assert len(edits) == min(distance(trace, word) for word in language(automaton, 6))
