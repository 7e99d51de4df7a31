"""The Python API takes traces as people have them, and names what is wrong with others."""

import pytest
from msgspec.structs import replace

from brute_force import traces_of
from callshape.analyzer import CallshapeError, Trace, check, diff, mine, read
from callshape.analyzer.core.errors import CallshapeWarning


def test_a_path_lists_and_traces_give_the_same_automaton(tmp_path):
    (path := tmp_path / "traces.txt").write_text("open close\nopen read close\n")
    lists = [["open", "close"], ["open", "read", "close"]]
    inputs = read(path), path, str(path), lists, [Trace("t", events) for events in lists]
    first, *others = (mine(traces)[0].automaton for traces in inputs)
    assert others == [first] * 4


def test_k_implies_ktail():
    traces = ["UP W X G T".split(), "DEL W X G C".split()]
    assert mine(traces, k=1, steering="off") == mine(traces, k=1, steering="off", learner="ktail")


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: mine([["a"]], learner="EFSM"), "not 'EFSM'"),
        (lambda: mine([["a"]], learner="auto", k=3), "goes with the learner ktail"),
        (lambda: read("x", view="scenarios"), "not 'scenarios'"),
        (lambda: mine(["open close"]), "not the string 'open close'"),
        (lambda: mine([Trace("t", ("a", "b"), values=({},))]), "for each event"),
        (lambda: mine([]), "no traces"),
    ],
)
def test_a_misuse_names_its_cause(misuse, cause):
    with pytest.raises(CallshapeError, match=cause):
        misuse()


def test_guards_without_values_are_not_passed_over_in_silence():
    with pytest.warns(CallshapeWarning, match="no guards"):
        mine([["a", "b"]], learner="efsm")
    traces = [Trace("t", ("ask", "ab"[n > 20]), values=({"n": n}, {})) for n in range(40)]
    with pytest.warns(CallshapeWarning, match="no guard was tested"):
        check(mine(traces, learner="efsm"), [["ask", "a"]])


def test_one_partial_trace_among_many_does_not_excuse_a_lost_step():
    old = mine([["open", "sync", "close"]] * 3)
    for partial, severity in (1, "fail"), (3, "note"):
        new = [
            replace(t, partial=i < partial) for i, t in enumerate(traces_of(*["open close"] * 3))
        ]
        assert {finding.severity for finding in diff(old, mine(new)).findings} == {severity}
