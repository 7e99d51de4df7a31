import itertools
import random
from pathlib import Path

import pytest

from callshape.analyzer.checking.traces.reordering import fitting_order
from callshape.analyzer.core.automaton import Automaton, reachable
from input_samples import Span, jaeger


def reorderings(events, pairs):
    def swaps(order):
        for i in range(len(order) - 1):
            if tuple(sorted(order[i : i + 2])) in pairs:
                yield (*order[:i], order[i + 1], order[i], *order[i + 2 :])

    return reachable([events], swaps)


def test_an_order_is_found_exactly_when_some_swaps_give_one():
    rng, found = random.Random(1), 0
    for _ in range(2000):
        edges = [(rng.randrange(4), rng.choice("abcd"), rng.randrange(4), 1) for _ in range(10)]
        automaton = Automaton.build(0, {rng.randrange(4): 1}, edges)
        pairs = set(rng.sample(list(itertools.combinations("abcd", 2)), rng.randint(0, 5)))
        events = tuple(rng.choices("abcd", k=rng.randint(0, 6)))
        fitting = set(filter(automaton.accepts, reorderings(events, pairs)))
        order = fitting_order(automaton, events, pairs)
        assert order in fitting if fitting else order is None
        found += order not in (None, events)
    assert found > 20


def test_a_long_trace_is_reordered_and_a_hopeless_search_ends():
    alternating = Automaton.build(0, {0: 1}, [(0, "a", 1, 1), (1, "b", 0, 1)])
    events = ("b",) * 20_000 + ("a",) * 20_000
    assert fitting_order(alternating, events, [("a", "b")]) == ("a", "b") * 20_000
    names = [f"e{n}" for n in range(40)]
    unended = Automaton.build(0, {1: 1}, [(0, name, 0, 1) for name in names] + [(0, "end", 1, 1)])
    assert fitting_order(unended, tuple(names), itertools.combinations(names, 2)) is None


TIMES = {
    "stock, then price": [(10, 20), (30, 40)],
    "price, then stock": [(30, 40), (10, 20)],
    "overlapping": [(10, 30), (20, 40)],
    "overlapping, price first": [(20, 40), (10, 30)],
}


def write_requests(name, timing, count, pay=(50, 60)):
    (stock, price), spans = TIMES[timing], []
    for trace in range(1, count + 1):
        rows = [(1, None, "order", 0, 99), (2, 1, "stock", *stock), (3, 1, "price", *price)]
        rows += [(4, 2, "select", *stock), (5, 3, "lookup", *price), (6, 1, "pay", *pay)]
        spans += [Span(*row, trace=trace) for row in rows]
    Path(name).write_text(jaeger(spans))


@pytest.mark.parametrize("view", ["calls", "scenario"])
@pytest.mark.parametrize("trained", TIMES)
def test_only_siblings_that_never_overlapped_are_held_to_their_order(analyze, view, trained):
    write_requests("train", trained, 30)
    assert analyze("mine", "train", "--view", view, "-o", "model").status == 0

    def findings(*args, **options):
        write_requests("new", *args, **options)
        return analyze("check", "model", "new", "--view", view, "--format", "json").json["findings"]

    for checked in TIMES:
        swapped = checked != trained and "overlapping" not in checked + trained
        assert bool(findings(checked, 1)) == swapped, checked
        assert findings(checked, 1, pay=(1, 5))
