from collections import namedtuple
from random import Random

import msgspec
import numpy as np
import pytest

from callshape.analyzer.core.guards import Guard
from callshape.analyzer.mining.guards import tree
from callshape.analyzer.mining.guards.cells import Cells
from callshape.analyzer.mining.guards.columns import Column, columns_of
from callshape.analyzer.mining.guards.examples import Examples

Use = namedtuple("Use", "before values after")


def cells_of(uses):
    before, values, after = zip(*uses, strict=True)
    return Cells(Column.of(before), values, Column.of(after), tree.classify)


def guards(rows, decide):
    """The guard of each cell, by the next event of its first use."""
    uses = [Use("before", row, decide(**row)) for row in rows]
    cells = cells_of(uses)
    firsts = {uses[list(cells.of_use).index(cell)].after: cell for cell in range(len(cells.cases))}
    return {after: cells.guard(frozenset([cell])) for after, cell in firsts.items()}


def texts(rows, decide):
    return {after: str(guard) for after, guard in guards(rows, decide).items()}


def column(*values, times=5):
    return [{"x": value} for value in values * times]


@pytest.mark.parametrize(
    ("rows", "test", "yes", "no"),
    [
        (column(*range(50, 1000, 50)), lambda x: x <= 500, "x <= 500", "x > 500"),
        (column(*range(90, 110)), lambda x: x < 100, "x < 100", "x >= 100"),
        (column(0.12, 0.23, 0.27, 0.91), lambda x: x < 0.25, "x <= 0.25", "x > 0.25"),
        (column(-7, -3, 2, 9), lambda x: x < 0, "x <= 0", "x > 0"),
        (column(1, 2, 3, float("inf")), lambda x: x < 9, "x <= 3", "x > 3"),
        (column(*range(30)), lambda x: 10 <= x <= 20, "x >= 10 and x <= 20", "x < 10 or x > 20"),
        (column("admin", "clerk", "guest"), lambda x: x == "admin", 'x == "admin"', 'x != "admin"'),
        (column(*"nalmkj", "z"), lambda x: x in "nal", 'x in {"a", "l", "n"}', None),
        (column(None, 1, 2, 3), lambda x: x is None, "x is None", "x is not None"),
        (column(float("nan"), 1.5, 2.5), lambda x: x != x, "x is None", "x is not None"),
        (column(True, False), lambda x: x, "x is True", "x is False"),
        (column(None, 1, 2, 8, 9), lambda x: (x or 0) > 5, "x > 5", "x <= 5 or x is None"),
        (column('a"\n', "b", "c"), lambda x: len(x) > 1, r'x == "a\"\n"', None),
    ],
)
def test_guards_read_like_the_code_that_made_the_traces(rows, test, yes, no):
    found = texts(rows, lambda x: "yes" if test(x) else "no")
    assert set(found["yes"].split(" and ")) == set(yes.split(" and "))
    assert no in (None, found["no"])


def test_integers_are_exact_however_large_also_after_saving():
    edge = 10**30 + 7
    guard = guards(column(*range(edge - 5, edge + 5)), lambda x: str(x <= edge))["True"]
    loaded = msgspec.json.decode(msgspec.json.encode(guard), type=Guard)
    assert loaded == guard
    assert (loaded.holds({"x": edge}), loaded.holds({"x": edge + 1})) == (True, False)


@pytest.mark.parametrize("seed", range(8))
def test_a_comparison_and_a_limit_are_both_found(seed):
    random = Random(seed)
    amounts = range(50, 1001, 50)
    rows = [{"a": random.choice(amounts), "b": random.randrange(1, 1500, 2)} for _ in range(300)]
    assert texts(rows, lambda a, b: "decline" if a > b else "review" if a > 500 else "pay") == {
        "decline": "a > b",
        "review": "a <= b and a > 500",
        "pay": "a <= b and a <= 500",
    }


@pytest.mark.parametrize("seed", range(5))
def test_all_cuts_at_once_are_the_lengths_of_both_sides(seed):
    random = Random(seed)
    examples = Examples({}, Column.of(random.choices("abcd", (9, 4, 1, 1), k=300)))
    rows = np.array(random.sample(range(300), 280))
    sides = [examples.length(rows[:n]) + examples.length(rows[n:]) for n in range(1, 281)]
    assert list(examples.cuts(rows) + examples.length(rows)) == pytest.approx(sides)


def test_a_column_is_the_same_whichever_of_two_equal_values_comes_first():
    rows = column(1.0, "b", None, 1, float("nan"), True, -2, "a", 10**400, times=1)
    for order in rows, rows[::-1]:
        assert repr(columns_of(order)["x"].levels) == repr([-2, True, 10**400, "a", "b", None])


@pytest.mark.parametrize("kinds", [255, 256, 257, 70_000])
def test_one_rare_branch_is_found_among_any_number_of_values(kinds):
    rows = column(*range(kinds), *[kinds - 1] * 9, times=1)
    assert texts(rows, lambda x: str(x == kinds - 1))["True"] in (
        f"x >= {kinds - 1}",
        f"x > {kinds - 2}",
    )


def test_names_that_hardly_any_use_has_get_no_column_once_there_are_many():
    rows = [{"x": n, f"key{n}": 1} for n in range(1000)]
    rows += [{f"wide{n}": 0 for n in range(120)}] * 20
    assert set(columns_of(rows)) == {"x", *(f"wide{n}" for n in range(120))}


def test_two_strings_can_be_compared_among_many_other_values():
    random = Random(1)
    rows = [{f"noise{n}": random.random() for n in range(12)} for _ in range(200)]
    for row in rows:
        row["owner"] = f"u{random.randrange(500)}"
        row["user"] = random.choice([row["owner"], f"u{random.randrange(500)}"])
    assert texts(rows, lambda owner, user, **_: str(owner == user))["True"] == "owner == user"


def test_two_flags_that_only_tell_together_are_found():
    rows = [{"a": a, "b": b} for a in "xy" for b in "pq"] * 10
    found = guards(rows, lambda a, b: str((a == "x") == (b == "p")))
    assert [found["True"].holds(row) for row in rows[:4]] == [True, False, False, True]


def test_values_that_predict_nothing_hardly_ever_get_a_guard():
    guarded = 0
    for seed in range(100):
        random = Random(seed)
        rows = [
            {"n": random.random(), "id": f"r{n}", "kind": random.choice("abc"), "same": 1}
            for n in range(random.choice([10, 40, 150]))
        ]
        guarded += len(guards(rows, lambda random=random, **_: random.choice("pqr"))) > 1
    assert guarded <= 2


def test_values_that_rule_out_a_previous_event_get_a_guard():
    random = Random(1)
    pairs = [("start", True), ("stop", False)] * 30
    cells = cells_of([Use(e, {"on": on}, random.choice("ab")) for e, on in pairs])
    assert {str(cells.guard(frozenset([cell]))) for cell in (0, 1)} == {"on is True", "on is False"}


@pytest.mark.parametrize("seed", range(40))
def test_the_guard_of_any_cells_holds_for_their_uses_and_for_no_others(seed):
    random = Random(seed)
    pool = [None, "a", "b", "c", True, False, *range(6), 2.5, float("inf"), 10**400]
    domains = {name: random.sample(pool, random.randint(2, 7)) for name in "xyz"}
    outcomes, uses = {}, []
    for _ in range(300):
        row = {name: random.choice(domain) for name, domain in domains.items()}
        key = repr(row["x"]), row["y"] == row["z"], seed % 2 and repr(row["y"])
        before = repr(row["z"]) if seed % 3 == 0 else ""
        uses.append(Use(before, row, outcomes.setdefault(key, random.choice("pqrs"))))
    cells = cells_of(uses)
    assert [cells.find(use.values) for use in uses] == list(cells.of_use)
    for _ in range(5):
        chosen = frozenset(random.choices(range(len(cells.cases)), k=3))
        saved = msgspec.json.encode(cells.guard(chosen))
        guard = msgspec.json.decode(saved, type=Guard | None)
        held = [guard is None or guard.holds(use.values) for use in uses]
        assert held == [cell in chosen for cell in cells.of_use]
