"""Slow, plain definitions to test the algorithms against."""

from itertools import product

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Subject, Trace, TraceSet


def traces_of(*lines):
    return [
        Trace(f"t{number}", tuple(line.split() if isinstance(line, str) else line))
        for number, line in enumerate(lines, 1)
    ]


def set_of(*lines):
    return TraceSet(Subject(), traces_of(*lines))


def random_traces(rng, count=6, alphabet="abcde"):
    """Traces that share a middle, and whose two ends go together, so that they have rules."""
    middles = [rng.choices(alphabet, k=rng.randint(0, 4)) for _ in range(3)]
    ends = [(rng.choice("pq" + alphabet), rng.choice("xy" + alphabet)) for _ in range(3)]
    return [
        (first, *rng.choice(middles) * rng.randint(1, 2), last)
        for first, last in rng.choices(ends, k=count)
    ]


def random_automaton(rng, states=4, alphabet="abc"):
    edges = [
        (rng.randrange(states), rng.choice(alphabet), rng.randrange(states), 1)
        for _ in range(2 * states)
    ]
    edges += [(state, rng.choice(alphabet), state + 1, 1) for state in range(states - 1)]
    return Automaton.build(0, {states - 1: 1, rng.randrange(states): 1}, edges)


def random_rule(rng, alphabet="abc", longest_side=2):
    pre, post = (tuple(rng.choices(alphabet, k=rng.randint(1, longest_side))) for _ in "ab")
    return Rule(rng.choice(["future", "past"]), pre, post)


def language(automaton, longest):
    """Every accepted sequence of up to this many events."""
    level = {((), 0)}
    accepted = set()
    for _ in range(longest + 1):
        accepted |= {word for word, state in level if state in automaton.accepting}
        level = {
            ((*word, event), t.target)
            for word, state in level
            for event, transitions in automaton.out[state].items()
            for t in transitions
        }
    return accepted


def holds_in(events, subsequence):
    return not subsequence or any(
        event == subsequence[0] and holds_in(events[i + 1 :], subsequence[1:])
        for i, event in enumerate(events)
    )


def outcomes(kind, pre, post, trace):
    """For each point where the premise occurs, whether the consequence does too."""
    for i, event in enumerate(trace):
        before, after = trace[:i], trace[i + 1 :]
        if kind == "future" and event == pre[-1] and holds_in(before, pre[:-1]):
            yield holds_in(after, post)
        if kind == "past" and event == pre[0] and holds_in(after, pre[1:]):
            yield holds_in(before, post)


def claims(rules):
    """The rules without their statistics."""
    return [(rule.kind, rule.pre, rule.post) for rule in rules]


def keeps(trace, rule):
    return all(outcomes(rule.kind, rule.pre, rule.post, trace))


def defined_rules(traces, support, confidence, max_length):
    alphabet = sorted({event for trace in traces for event in trace})
    for length in range(2, max_length + 1):
        for kind, events, cut in product(
            ("future", "past"), product(alphabet, repeat=length), range(1, length)
        ):
            pre, post = events[:cut], events[cut:]
            seen = [kept for trace in traces for kept in outcomes(kind, pre, post, trace)]
            if seen and len(seen) >= support * len(traces) and sum(seen) / len(seen) >= confidence:
                yield Rule(kind, pre, post, len(seen), sum(seen) / len(seen))
