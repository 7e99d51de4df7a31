import os
import random
import subprocess
import sys
from statistics import fmean

import pytest

from brute_force import (
    claims,
    keeps,
    language,
    random_automaton,
    random_rule,
    random_traces,
    set_of,
)
from callshape.analyzer import mining
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.evaluation import walks
from callshape.analyzer.evaluation.accuracy import measure
from callshape.analyzer.mining.evidence import learner as evidence
from callshape.analyzer.mining.evidence import outline, refinement
from callshape.analyzer.mining.options import MineOptions


def learn(traces, negatives=(), **options):
    found = set_of(*traces)
    for events in negatives:
        found.add(Trace("bad", tuple(events), positive=False))
    return mining.learn(found, MineOptions(**options))


def spelled(**times):
    """Traces of one-letter events, each repeated."""
    return [tuple(word) for word, count in times.items() for _ in range(count)]


def words(automaton, longest):
    return {"".join(word) for word in language(automaton, longest)}


def assert_sound(model, traces):
    automaton = model.automaton
    assert all(map(automaton.accepts, traces))
    assert all(len(transitions) == 1 for out in automaton.out for transitions in out.values())
    assert sum(t.count for t in automaton.transitions) == sum(map(len, traces))
    assert sum(automaton.accepting.values()) == len(traces)


@pytest.mark.parametrize("seed", range(60))
def test_a_model_is_deterministic_accepts_its_traces_and_keeps_its_rules(seed):
    rng = random.Random(seed)
    traces = random_traces(rng, rng.choice([2, 6, 60]))
    model = learn(traces, max_rule_length=rng.choice([2, 2, 3]))
    assert_sound(model, traces)
    for word in sorted(language(model.automaton, 7))[:40]:
        assert all(keeps(word, rule) for rule in model.rules)


@pytest.mark.parametrize("seed", range(40))
def test_negative_traces_are_rejected_and_given_rules_all_steer(seed):
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(2)]
    everything = sorted({tuple(rng.choices("abc", k=rng.randrange(8))) for _ in range(150)})
    traces = [t for t in everything if all(keeps(t, r) for r in rules) and rng.random() < 0.8]
    negatives = rng.sample(sorted(set(everything) - set(traces)), rng.choice([1, 8]))
    found = set_of(*traces)
    found.negatives = dict.fromkeys(negatives, 1)
    automaton, kept = evidence.learn(found, rules, MineOptions(rules=tuple(rules)))
    assert kept == rules
    assert all(map(automaton.accepts, traces))
    assert not any(map(automaton.accepts, negatives))
    assert all(keeps(word, rule) for word in language(automaton, 6) for rule in rules)


def test_a_trace_cannot_be_both_positive_and_negative():
    with pytest.raises(CallshapeError, match="t2 is also given as a negative trace"):
        learn(["a", "a b"], [("a", "b")])


def test_negative_traces_reveal_states_that_positive_ones_do_not():
    rng = random.Random(1)
    samples = [tuple(rng.choices("ab", k=rng.randint(0, 14))) for _ in range(1800)]

    def wanted(trace):
        return trace.count("a") % 5 in (0, 2) and trace.count("b") % 3 != 1

    known, fresh = samples[:1500], samples[1500:]
    model = learn(filter(wanted, known), [t for t in known if not wanted(t)])
    assert fmean(model.automaton.accepts(t) == wanted(t) for t in fresh) > 0.97


@pytest.mark.parametrize("size", [20_000, 150])
def test_the_order_of_the_traces_makes_no_difference_even_to_a_sample(size, monkeypatch):
    monkeypatch.setattr(outline, "SAMPLE", size)
    monkeypatch.setattr(outline, "LARGE_SAMPLE", 2 * size)
    for seed in range(8):
        rng = random.Random(seed)
        walker = walks.Walker(random_automaton(rng, 12, "abcdef"), rng)
        traces = [walker.walk() for _ in range(120)]
        model = learn(traces)
        assert_sound(model, traces)
        assert learn(rng.sample(traces, len(traces))) == model


def test_the_hash_seed_makes_no_difference(tmp_path):
    rng = random.Random(3)
    traces = [*random_traces(rng, 80), *generated_tests(rng, 600)]
    (tmp_path / "in.txt").write_text("".join(" ".join(trace) + "\n" for trace in traces))
    for seed in "12":
        program = "from callshape.analyzer.cli import main; main()"
        subprocess.run(
            [sys.executable, "-c", program, "mine", "in.txt", "-o", seed],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize("large", [refinement.LARGE, 0])
def test_random_models_are_recovered_when_each_transition_is_taken_twice(large, monkeypatch):
    monkeypatch.setattr(refinement, "LARGE", large)
    scores = []
    for seed in range(10):
        rng = random.Random(seed)
        truth = walks.random_automaton(30, rng)
        model = learn(walks.Walker(truth, rng).cover(2))
        scores.append(measure(model.automaton, truth, seed, 200).f1)
    assert fmean(scores) > 0.97


@pytest.mark.parametrize("word", ["", "abcdef", "aa", "aaa", "abab", "abac", "abcabd"])
@pytest.mark.parametrize("times", [1, 1000])
def test_a_straight_line_stays_a_straight_line(word, times):
    assert words(learn([tuple(word)] * times).automaton, 9) == {word}


@pytest.mark.parametrize("body", ["r", "rw"])
@pytest.mark.parametrize(
    "rounds",
    [{0: 900, 1: 30, 2: 2, 5: 200}, {1: 1, 2: 1, 3: 1}, {30: 7}, {1: 4, 7: 9}, {2: 300, 9: 1}],
)
def test_a_loop_becomes_a_loop_however_skewed_its_counts(body, rounds):
    automaton = learn(spelled(**{f"o{body * n}c": times for n, times in rounds.items()})).automaton
    assert all(automaton.accepts(f"o{body * n}c") for n in range(40, 46))
    assert not automaton.accepts(f"o{body * 4}")
    assert automaton.size <= 4 + 2 * len(body)


def test_two_traces_that_share_a_middle_are_not_crossed():
    assert words(learn(spelled(uwxgtsy=1, dwxgcly=1)).automaton, 9) == {"uwxgtsy", "dwxgcly"}


def test_episodes_of_one_trace_keep_their_own_endings():
    rng = random.Random(0)
    automaton = learn([tuple("".join(rng.choices(["uwxgsy", "dwxgly"], k=16)))]).automaton
    assert any(automaton.accepts(first + "uwxgsydwxgly") for first in ("uwxgsy", "dwxgly"))
    assert not any("uwxgl" in word or "dwxgs" in word for word in words(automaton, 18))


def test_significant_rules_carry_a_dependency_across_a_loop():
    rng = random.Random(0)

    def body():
        return "".join(rng.choices(["abc", "abd", "e"], k=rng.randint(2, 6)))

    traces = [(first, *body(), last) for first, last in rng.choices(["px", "qy", "rz"], k=200)]
    steered, plain = learn(traces), learn(traces, steering="off")
    assert plain.automaton.accepts("pabceabdy")
    assert steered.automaton.accepts("pabceabdx")
    assert not steered.automaton.accepts("pabceabdy")
    assert ("future", ("p",), ("x",)) in claims(steered.rules)


def test_a_rule_that_may_be_an_accident_does_not_steer():
    rng = random.Random(0)
    traces = [("s", *rng.choices("abc", k=rng.randint(1, 9))) for _ in range(60)]
    model = learn([*traces, tuple("sabcxab")])
    assert model.automaton.accepts("sabcxb")
    assert ("future", ("x",), ("a",)) not in claims(model.rules)


def test_rules_on_interleaved_events_do_not_blow_the_model_up():
    rng = random.Random(0)

    def interleaving():
        threads = [[f"open{n}", f"close{n}"] for n in range(10)]
        return tuple(rng.choice([t for t in threads if t]).pop(0) for _ in range(20))

    traces = [interleaving() for _ in range(300)]
    model = learn(traces)
    assert_sound(model, traces)
    assert model.automaton.size < 1000


def generated_tests(rng, count):
    """Uses of a set, each an earlier one with more calls. A few sets do not start empty."""
    tests = [(("new",), 0)] * 40 + [(("new",), 2)]
    while len(tests) < count:
        trace, size = rng.choice(tests[-200:] if rng.random() < 0.8 else tests)
        for call in rng.choices(["add", "pop", "empty", "size", "copy"], [2, 1, 3, 2, 2], k=2):
            if call == "empty":
                call = "empty:no" if size else "empty:yes"
            if call != "pop" or size:
                trace, size = (*trace, call), size + (call == "add") - (call == "pop")
        tests.append((trace, size))
    return [trace for trace, _ in tests]


def test_generated_tests_give_the_protocol_and_not_their_own_history():
    automaton = learn(generated_tests(random.Random(0), 4000)).automaton
    assert automaton.size <= 10
    assert automaton.accepts("new size empty:yes add copy empty:no pop size empty:yes".split())
    for wrong in "new empty:yes size empty:no", "new add size copy empty:yes", "new new":
        assert not automaton.accepts(wrong.split())


def test_noise_becomes_one_state():
    rng = random.Random(0)
    traces = [tuple(rng.choices("abcdefghijklmnopqrst", k=rng.randrange(40))) for _ in range(600)]
    assert learn(traces).automaton.size == 1


def test_a_long_trace_is_accepted_past_the_end_of_the_sample(monkeypatch):
    monkeypatch.setattr(outline, "SAMPLE", 300)
    trace = tuple("abc" * 2000 + "de" * 2000 + "f")
    model = learn([trace])
    assert_sound(model, [trace])
    assert model.automaton.size <= 8


def test_thousands_of_distinct_events_make_a_line_without_recursion():
    line = tuple(f"e{n}" for n in range(2000))
    automaton = learn([(*line, "x"), (*line, "y")], rules={}).automaton
    assert automaton.size == len(line) + 2
    assert automaton.after(line).states == {len(line)}
