from random import Random

import pytest

from callshape.analyzer import api
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.mining.steering import broken_rules


def trace(*steps, positive=True):
    """Each step is an event, or an event and its value `x`."""
    pairs = [(step, {}) if isinstance(step, str) else (step[0], {"x": step[1]}) for step in steps]
    events, values = zip(*pairs, strict=True)
    return Trace(" ".join(events), events, positive=positive, values=values)


def efsm(traces, **options):
    [model] = api.mine(traces, learner="efsm", **options)
    return model


def program(seed, noise, count=80):
    """Traces of a random program that branches on a value, and sometimes at random."""
    random = Random(seed)
    table = {e: (random.randrange(20), *random.choices("abcd.", k=2)) for e in "abcd"}
    for _ in range(count):
        event, steps = "a", []
        while event != "." and len(steps) < 12:
            steps.append((event, x := random.randrange(20)))
            limit, low, high = table[event]
            event = random.choice("abcd.") if random.random() < noise else (low, high)[x > limit]
        yield trace(*steps, "end")


@pytest.mark.parametrize("seed", range(12))
def test_a_model_is_deterministic_keeps_its_rules_and_accepts_its_traces(seed, tmp_path):
    traces = list(program(seed, noise=seed % 3 / 10))
    api.save([efsm(traces)], tmp_path / "model.json")
    [model] = api.load(tmp_path / "model.json")
    automaton = model.automaton
    assert automaton.guarded
    assert all(automaton.accepts(t.events, t.values) for t in traces)
    assert broken_rules(automaton, model.rules) == []
    for state, out in enumerate(automaton.out):
        for event in out:
            assert all(
                len(automaton.step([state], event, {"x": x / 2})) <= 1 for x in range(-2, 44)
            )


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_traces_does_not_matter(seed):
    traces = list(program(seed, noise=0.1))
    assert efsm(traces).automaton == efsm(traces[::-1]).automaton


@pytest.mark.parametrize("classifier", ["tree", "bayes", "neighbours", "boosting"])
def test_each_classifier_tells_branches_apart_after_saving(classifier, tmp_path):
    traces = [trace(("ask", x), "big" if x > 50 else "small") for x in range(100)]
    api.save([efsm(traces, classifier=classifier)], tmp_path / "model.json")
    probes = [trace(("ask", x), then) for x in (7.5, 90.5) for then in ("small", "big")]
    report = api.check(api.load(tmp_path / "model.json"), traces + probes)
    assert [v.flagged for v in report.verdicts] == [False] * 100 + [False, True, True, False]


@pytest.mark.parametrize("seed", range(5))
def test_no_state_offers_what_a_classifier_rules_out(seed):
    # Each place on its own has too few traces to show that `big` needs a big value.
    random, traces = Random(seed), []
    for _ in range(150):
        x, before = random.randrange(2), random.choices("pqrs", k=random.randrange(4))
        traces.append(trace(*before, ("ask", x), random.choice(["a", "b", "c", "big"][: 3 + x])))
    automaton = efsm(traces).automaton
    after_small = automaton.step(range(automaton.size), "ask", {"x": 0})
    assert automaton.next_events(after_small) == ["a", "b", "c"]


def test_rules_keep_distant_events_together_across_a_guard():
    def session(kind, x):
        return trace(
            f"open {kind}", "wait", ("ask", x), "no" if x else "yes", "log", f"close {kind}"
        )

    rules = {"": (Rule("future", ("open a",), ("close a",)),)}
    model = efsm([session(kind, x) for kind in "ab" for x in (0, 1)] * 15, rules=rules)
    assert model.automaton.guarded
    assert not model.automaton.accepts(["open a", "wait", "ask", "no", "log", "close b"])


def test_without_telling_values_it_is_the_default_learner():
    random = Random(1)
    traces = [trace(("ask", random.random()), random.choice("ab")) for _ in range(100)]
    assert efsm(traces).automaton == api.mine(traces)[0].automaton


def test_traces_with_and_without_values_mix():
    traces = [trace(("ask", x), "ab"[x]) for x in (0, 1)] * 10 + [Trace("bare", ("ask", "c"))]
    assert not any(verdict.flagged for verdict in api.check([efsm(traces)], traces).verdicts)


def test_negative_traces_are_rejected_or_else_named():
    traces = [trace(*[("ask", x), "ab"[x > 5]] * n) for x in (0, 1, 9) for n in (1, 2, 4, 5)] * 3
    thrice = trace(*[("ask", 0), "a"] * 3, positive=False)
    assert not efsm([*traces, thrice]).automaton.accepts(thrice.events, thrice.values)
    with pytest.raises(CallshapeError, match="no guard tells the negative trace ask a"):
        efsm([*traces, trace(("ask", -1), "a", positive=False)])
