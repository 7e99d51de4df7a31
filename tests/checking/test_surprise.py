import random

import pytest

from brute_force import traces_of
from callshape.analyzer import api
from callshape.analyzer.checking.traces.surprise import Assessor
from callshape.analyzer.core.traces import Trace


def session(rng):
    """Three workers between a fixed start and end. Each takes, reads a few times, and gives."""
    workers = [[f"take{n}", *[f"read{n}"] * rng.randrange(4), f"give{n}"] for n in range(3)]
    events = ["start", "login"]
    while any(workers):
        events.append(rng.choice([worker for worker in workers if worker]).pop(0))
    return (*events, "commit", "stop")


@pytest.fixture(scope="module")
def concurrent():
    rng = random.Random(0)
    training = [session(rng) for _ in range(120)]
    (model,) = api.mine(traces_of(*training), learner="ktail", k=3)
    return model, training, [session(rng) for _ in range(300)]


def test_training_traces_are_never_anomalous(concurrent):
    model, training, _ = concurrent
    assert not any(Assessor(model)(trace).anomalous for trace in training)


def test_most_unseen_interleavings_are_harmless(concurrent):
    model, _, fresh = concurrent
    unseen = [trace for trace in fresh if not model.automaton.accepts(trace)]
    assert len(unseen) > 50
    assert sum(Assessor(model)(trace).anomalous for trace in unseen) < len(unseen) / 4


@pytest.mark.parametrize(
    "fault",
    [
        lambda trace: [event for event in trace if event != "give1"],
        lambda trace: [*trace[:-2], "give0", *trace[-2:]],
        lambda trace: [*trace[:5], "panic", *trace[5:]],
        lambda trace: [{"take2": "give2", "give2": "take2"}.get(e, e) for e in trace],
        lambda trace: trace[:-1],
    ],
    ids=["lost", "doubled", "unknown", "swapped", "cut short"],
)
def test_faults_among_interleavings_are_anomalous_and_more_surprising(concurrent, fault):
    model, _, fresh = concurrent
    assess = Assessor(model)
    for trace in fresh[:50]:
        faulty = assess(tuple(fault(trace)))
        assert faulty.anomalous
        assert assess(trace).anomalous or faulty.surprise > assess(trace).surprise


def test_negative_traces_leave_no_room_for_tolerance(concurrent):
    _, training, fresh = concurrent
    traces = [*traces_of(*training), Trace("bad", ("start", "stop"), positive=False)]
    (model,) = api.mine(traces, learner="ktail", k=3)
    assess = Assessor(model)
    assert all(assess(t).anomalous for t in fresh if not model.automaton.accepts(t))


def test_a_few_traces_give_no_ground_for_tolerance():
    lines = "try ok", "try fail try ok", "try fail try fail try ok", "try guest ok"
    (model,) = api.mine(traces_of(*lines))
    assert model.tolerance is None
    assert Assessor(model)(("try", "fail", "ok")).anomalous


def test_behaviour_that_only_repeats_gives_none_either():
    (model,) = api.mine(traces_of(*["open write sync close", "open close"] * 500))
    assert Assessor(model)(("open", "write", "close")).anomalous


def test_a_counting_rule_catches_what_a_loop_absorbs():
    rng = random.Random(0)

    def trace():
        middle = ["send", "ack"] * rng.randint(5, 20) + ["ping"] * 9
        return ("start", *rng.sample(middle, len(middle)), "stop")

    (model,) = api.mine(traces_of(*(trace() for _ in range(150))), learner="ktail", k=1)
    assess, normal = Assessor(model), trace()
    assert not assess(normal).anomalous
    for extra, reason in (
        ("send", "ack and send do not come equally often"),
        ("ping", "ping does not come exactly 9 times"),
    ):
        faulty = (*normal[:9], extra, *normal[9:])
        assert model.automaton.accepts(faulty)
        assert assess(faulty)[1:] == (True, True, reason)


def test_a_rare_path_is_more_surprising_than_a_common_one():
    (model,) = api.mine(traces_of(*["open read close"] * 15, "open retry read close"))
    assess = Assessor(model)
    rare = assess(("open", "retry", "read", "close"))
    assert rare == (pytest.approx(4.0, abs=0.1), False, True, None)
    assert assess(("open", "read", "close")).surprise < 0.1
