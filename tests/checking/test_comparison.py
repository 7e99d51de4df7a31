import random

import pytest
from msgspec.structs import replace

from brute_force import language, random_automaton, random_traces, traces_of
from callshape.analyzer import api
from callshape.analyzer.checking.models.comparison import compare
from callshape.analyzer.checking.models.language import difference
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Site, Subject


def mined(text, name="traces", view=None, line=None, **fields):
    """A model of traces that `|` parts."""
    subject = Subject(name, view, name if view else "", line and Site("m.py", line))
    traces = [replace(t, subject=subject, **fields) for t in traces_of(*text.split("|"))]
    return api.mine(traces, learner="ktail", k=3)[0]


def function(name, text, line=None, **fields):
    return mined(text, name, "calls", line, **fields)


def said(old, new, **options):
    return [(f.kind, f.severity, f.message) for f in compare(old, new, **options).findings]


@pytest.mark.parametrize(
    ("old", "new", "kind", "severity", "message"),
    [
        ("file.write os.fsync", "file.write", "lost", "fail", "no longer calls os.fsync"),
        ("m:a|m:b m:c m:d", "m:a", "lost", "fail", "no longer calls b, c and d"),
        ("m:a m:b", "m:a m:b|m:a m:x raise", "new", "fail", "now calls x and raises"),
        (
            "file.flush os.fsync",
            "os.fsync file.flush",
            "order",
            "fail",
            "now calls os.fsync before file.flush",
        ),
        ("m:a m:b", "m:b m:a", "order", "note", "now calls b before a"),
        (
            "list.pop os.stat",
            "os.stat list.pop",
            "order",
            "note",
            "now calls os.stat before list.pop",
        ),
        ("m:a m:b", "m:a m:a m:b", "repeat", "note", "now repeats a"),
        ("m:a m:b|m:a m:a m:b", "m:a m:b", "repeat", "note", "no longer repeats a"),
        ("m:a m:a m:b", "m:a m:b", "repeat", "note", "now calls a only once"),
        ("m:a m:b", "m:a m:b|m:a", "skip", "note", "now sometimes skips b after a"),
    ],
)
def test_one_cause_is_one_finding_in_plain_words(old, new, kind, severity, message):
    found = said([function("m:save", old)], [function("m:save", new)])
    assert found == [(kind, severity, f"save {message}")]


def test_a_change_of_order_comes_with_both_sequences_and_the_rules_lost_and_gained():
    (finding,) = compare([mined("open flush sync")], [mined("open sync flush")]).findings
    assert finding.severity == "fail"
    assert dict(finding.details) == {
        "was": "open flush sync",
        "now": "open sync flush",
        "lost rule": "flush is always followed by sync",
        "new rule": "sync is always followed by flush",
    }


def test_a_call_that_moved_into_a_loop_is_one_cause_however_long_the_loop_runs():
    old, new = (
        mined("|".join(f"go {body * turns} {end}" for turns in range(1, 7)))
        for body, end in (("add ", "cue"), ("add cue ", ""))
    )
    assert said([old], [new]) == [("repeat", "fail", "a trace now repeats cue")]


def test_new_steps_in_place_of_lost_ones_are_one_cause():
    found = said([function("m:f", "m:a os.fsync")], [function("m:f", "m:a os.sync raise")])
    assert found == [
        ("lost", "fail", "f no longer calls os.fsync, and now calls os.sync and raises")
    ]


def test_a_replaced_step_does_not_hide_a_change_of_order():
    assert [message for _, _, message in said([mined("a b c d")], [mined("a x d c")])] == [
        "b no longer happens, and x now happens",
        "it no longer holds that c is always followed by d",
    ]


def test_a_new_step_in_place_of_one_that_remains_elsewhere_is_one_cause():
    assert said([mined("a b c b")], [mined("a x c b")]) == [("new", "fail", "x now happens")]


def test_a_lost_step_does_not_hide_a_repeat():
    kinds = [kind for kind, _, _ in said([mined("a b c d")], [mined("a c d d")])]
    assert kinds == ["lost", "repeat"]


def test_the_order_of_concurrent_events_means_nothing():
    overlap = frozenset([("a", "b")])
    assert said([mined("go a b", concurrent=overlap)], [mined("go b a")]) == []


def test_concurrent_events_may_change_places_beside_a_lost_or_new_step():
    old = [mined("check go a b", concurrent=frozenset([("a", "b")]))]
    new = [mined("go a b|go b a")]
    assert [kind for kind, *_ in said(old, new)] == ["lost"]
    assert [kind for kind, *_ in said(new, old)] == ["new"]


def test_what_a_partly_recorded_version_lacks_is_a_note_but_what_it_has_counts():
    whole = [mined("a b c d")]
    for text, fails in (
        ("a b", False),
        ("a b c d|a d", False),
        ("a b x c d", True),
        ("a c b d", True),
    ):
        report = compare(whole, [replace(mined(text), partial=True)])
        assert report.findings
        assert failing(report.findings) == fails
        assert "the new version was not fully recorded" in report.summary[-1]
    assert not failing(compare([replace(mined("a b"), partial=True)], whole).findings)


def test_what_only_the_learner_inferred_is_a_note():
    traces = traces_of("up w x y store", "del w x y remove")
    steered, plain = (api.mine(traces, learner="ktail", steering=s) for s in ("exact", "off"))
    findings = compare(steered, plain).findings
    assert [(f.kind, f.severity) for f in findings] == [("inferred", "note")]
    assert failing(compare(steered, plain, strict=True).findings)


@pytest.mark.parametrize("seed", range(200))
def test_there_are_findings_exactly_when_the_languages_differ(seed):
    rng = random.Random(seed)
    a, b = (random_automaton(rng, rng.randint(1, 3), rng.choice(["ab", "abc"])) for _ in "ab")
    report = compare([Model(Subject(), a)], [Model(Subject(), b)])
    assert failing(report.findings) == (language(a, 6) != language(b, 6))
    assert all(a.accepts(f.path) != b.accepts(f.path) for f in report.findings)
    assert len(report.alignments) == bool(report.findings)


@pytest.mark.parametrize("seed", range(60))
def test_each_finding_on_mined_models_shows_a_true_difference_and_a_cause_of_its_own(seed):
    rng = random.Random(seed)
    traces = random_traces(rng, 8)
    old, new = (api.mine(traces_of(*rng.sample(traces, 5)), learner="ktail") for _ in "ab")
    a, b, findings = old[0].automaton, new[0].automaton, compare(old, new).findings
    assert bool(findings) == any(difference(*pair).automaton.accepting for pair in ((a, b), (b, a)))
    assert all(a.accepts(f.path) != b.accepts(f.path) for f in findings)
    assert len({f.id for f in findings}) == len(findings)


def test_the_same_language_in_another_shape_and_with_other_rules_gives_no_findings():
    model = mined("a b|a c")
    edges = [(0, "a", 1, 1), (0, "a", 2, 1), (1, "b", 3, 1), (2, "c", 4, 1)]
    other = Model(Subject(), Automaton.build(0, {3: 1, 4: 1}, edges))
    assert said([model], [other]) == said([other], [model]) == []


def test_a_renamed_function_is_one_line_though_other_models_call_it():
    def version(name):
        callers = [function(f"m:{caller}", f"{name} os.stat") for caller in "fg"]
        return [*callers, function(name, "os.read")]

    assert said(version("m:load"), version("m:fetch")) == [("renamed", "note", "load is now fetch")]


def test_a_moved_function_is_compared_with_its_old_self():
    assert said([function("a:f", "os.read os.close")], [function("b:f", "os.read")]) == [
        ("lost", "fail", "f no longer calls os.close"),
        ("renamed", "note", "f moved from a to b"),
    ]


def test_a_function_without_steps_is_known_by_where_it_is_defined():
    old = [function("m:f", "m:lock", 1), function("m:lock", "", 10)]
    renamed = [function("m:f", "m:hold", 4), function("m:hold", "", 13)]
    another = [function("m:f", "m:unlock", 1), function("m:unlock", "", 15)]
    assert said(old, renamed) == [("renamed", "note", "lock is now hold")]
    assert [kind for kind, _, _ in said(old, another)] == ["lost", "vanished", "appeared"]


def test_a_renamed_class_keeps_its_protocol():
    def version(name):
        return [mined(f"m:{name}.open m:{name}.read=None m:{name}.close", f"m:{name}", "objects")]

    assert said(version("File"), version("Blob")) == [("renamed", "note", "File is now Blob")]


def test_where_calls_cannot_confirm_a_rename_it_is_one_line_that_fails():
    old, new = ([mined(f"m:a m:{name} m:c", "scenario", "scenario")] for name in ("put", "post"))
    message = "put is now post: renamed, or replaced by another function"
    assert said(old, new) == [("renamed", "fail", message)]


def test_a_step_that_a_shared_helper_lost_is_one_finding():
    sites = Site("m.py", 7), Site("m.py", 8)
    old = [function(f"m:{name}", "os.write os.fsync", sites=sites) for name in "fgh"]
    new = [function(f"m:{name}", "os.write") for name in "fgh"]
    (finding,) = compare(old, new).findings
    assert (finding.subject, dict(finding.details)["also in"]) == ("f", "g, h")


def test_models_on_one_side_only_are_listed_and_fail_only_if_none_is_shared():
    kept, gone = function("m:f", ""), [function(f"m:g{i}", "os.stat") for i in range(6)]
    (finding,) = compare([kept, *gone], [kept]).findings
    assert (finding.kind, finding.severity) == ("vanished", "note")
    assert finding.details == (("all", "g0, g1, g2, g3, g4, g5"),)
    assert failing(compare(gone, [kept]).findings)


def test_ignored_events_and_functions_are_overlooked():
    old = [function("m:f", "m:log os.read m:log"), function("m:g", "os.stat")]
    new = [function("m:f", "os.read m:log m:log"), function("m:g", "")]
    assert len(said(old, new)) == 2
    assert said(old, new, ignore=["log", "m:g*"]) == []


def test_models_of_different_views_are_refused():
    with pytest.raises(CallshapeError, match="same --view"):
        compare([function("m:f", "a")], [mined("a", "scenario", "scenario")])


def test_the_command_compares_a_saved_model_with_traces(analyze, tmp_path):
    (tmp_path / "old.txt").write_text("open write sync close\n")
    (tmp_path / "new.txt").write_text("open write close\n")
    analyze("mine", "old.txt", "-o", "old.json", "-k", 2)
    assert analyze("diff", "old.json", "old.txt", "-k", 2).status == 0
    outcome = analyze("diff", "old.json", "new.txt", "-k", 2, "--format", "json")
    assert outcome.status == 1
    assert [f["message"] for f in outcome.json["findings"]] == ["sync no longer happens"]
    assert "absent.txt" in analyze("diff", "old.json", "absent.txt").refusal


def test_methods_of_one_name_are_told_apart_across_versions():
    old, new = (function("m:f", f"m:{name}.close") for name in ("File", "Pipe"))
    kept = [function("m:File.close", ""), function("m:Pipe.close", "")]
    (lost,) = compare([old, *kept], [new, *kept]).findings
    assert lost.details == (("was", "File.close"), ("now", "Pipe.close"))
