"""The `objects` and `scenario` views of one real recording."""

import random
import sys
from pathlib import Path

import pytest

from callshape.analyzer.core.calls import Call, Function, Receiver, Run
from callshape.analyzer.views import objects

SHOP = """
class Stock:
    def __init__(self):
        self.items = []

    def put(self, item):
        self.items.append(item)

    def empty(self):
        return not self.items

    def take(self):
        self._require()
        return self.items.pop()

    def _require(self):
        if self.empty():
            raise LookupError


class Till:
    def sell(self, stock):
        self.ring()
        return stock.take()

    def ring(self):
        pass
"""
SCRIPT = """
from shop import Stock, Till

full, bare = Stock(), Stock()
full.put("tea")
Till().sell(full)
full.empty()
try:
    bare.take()
except LookupError:
    pass
"""


@pytest.fixture
def traces(analyze):
    Path("shop.py").write_text(SHOP)
    Path("main.py").write_text(SCRIPT)
    assert analyze("record", "-p", "shop", "-o", "run", "--", sys.executable, "main.py").status == 0

    def cut(view):
        rows = analyze("traces", "run", "--view", view, "--format", "json").json["traces"]
        return sorted(" ".join(row["events"]).replace("shop:", "") for row in rows)

    return cut


def test_an_object_has_the_public_calls_from_outside_with_their_outcomes(traces):
    assert traces("objects") == [
        "Stock.__init__ Stock.put=None Stock.take Stock.empty=True",
        "Stock.__init__ Stock.take=raised",
        "Till.sell",
    ]


def test_a_scenario_has_the_calls_between_components(traces):
    assert traces("scenario") == [
        "Stock.__init__ Stock.__init__ Stock.put Till.sell Stock.take Stock.empty Stock.take"
    ]


def test_calls_within_a_regrouped_component_are_no_events(traces):
    Path("pyproject.toml").write_text(
        '[tool.callshape.components]\nshop = ["Till.*", "shop:Stock"]'
    )
    assert traces("scenario") == [
        "Stock.__init__ Stock.__init__ Stock.put Till.sell Stock.empty Stock.take"
    ]


def test_check_cuts_a_recording_in_the_view_of_the_model(analyze, traces):
    analyze("mine", "run", "--view", "objects", "-o", "model.json")
    checked = analyze("check", "model.json", "run", "--format", "json").json
    assert [row["flagged"] for row in checked["traces"]] == [False] * 3
    assert "no model is" in analyze("check", "model.json", "run", "--view", "scenario").refusal


@pytest.mark.parametrize("seed", range(10))
def test_a_call_is_from_outside_unless_one_on_its_object_is_above_it(seed):
    chance, boxes = random.Random(seed), [Receiver(f"Box{n}") for n in range(3)]
    expected = {box.type: [] for box in boxes}

    def calls():
        threads = [[], []]
        for number in range(2000):
            stack = chance.choice(threads)
            if stack and chance.random() < 0.47:
                stack[-1].outcome = "returned"
                yield stack.pop()
                continue
            box = chance.choice(boxes) if chance.random() < 0.1 else None
            if box and all(above.receiver is not box for above in stack):
                expected[box.type].append(f"f{number}")
            function = Function(f"f{number}", "function", "m")
            stack.append(Call(function, stack[-1] if stack else None, receiver=box))
            yield stack[-1]

    traces = objects.cut([Run("run", calls())])
    assert {trace.subject.name: list(trace.events) for trace in traces} == expected
