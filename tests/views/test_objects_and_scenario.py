"""The `objects` and `scenario` views of one real recording."""

import sys
from pathlib import Path

import pytest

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
