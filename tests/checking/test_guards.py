from random import Random

import pytest

from callshape.analyzer import api
from callshape.analyzer.checking.models.guards import compare, describe
from callshape.analyzer.checking.traces.guards import Explainer
from callshape.analyzer.core.traces import Trace


def visit(amount, then, role="clerk", menu="user", balance=2000):
    values = {"role": role}, {}, {"amount": amount, "balance": balance}, {}
    return Trace(f"{amount} {then}", ("login", menu, "withdraw", then), values=values)


def bank(limit=500, admins=("admin",), seed=1, step=50):
    random, traces = Random(seed), []
    for _ in range(300):
        amount, balance = random.randrange(step, 1001, step), random.randrange(1, 2000, 2)
        then = "decline" if amount > balance else "review" if amount > limit else "pay"
        role = random.choice(["admin", "clerk", "guest"])
        traces.append(visit(amount, then, role, "admin" if role in admins else "user", balance))
    return api.mine(traces, learner="efsm")[0]


@pytest.fixture(scope="module")
def model():
    return bank()


def messages(model, *traces):
    return [finding.message for finding in api.check([model], traces).findings]


def test_a_finding_names_the_value_and_the_condition_that_it_fails(model):
    assert messages(model, visit(900, "pay")) == [
        "pay followed withdraw with amount 900; it was only seen with amount <= 500"
    ]
    assert messages(model, visit(100, "pay", menu="admin")) == [
        'admin followed login with role "clerk"; it was only seen with role == "admin"'
    ]
    assert "with amount 100 and balance 99;" in messages(model, visit(100, "pay", balance=99))[0]


def test_one_cause_is_one_finding_whatever_the_values(model):
    [finding] = api.check([model], [visit(amount, "pay") for amount in (600, 700, 900)]).findings
    assert (finding.count, finding.departure, finding.severity) == (3, 3, "fail")


def test_a_value_between_the_training_values_proves_nothing(model):
    assert messages(model, visit(520, "pay"), visit(520, "review")) == []
    assert len(messages(model, visit(550, "pay"), visit(500, "review"))) == 2


def test_a_missing_value_is_flagged_but_an_event_without_values_is_not(model):
    assert "withdraw with no amount" in messages(model, visit(None, "pay"))[0]
    events = visit(1, "pay").events
    assert messages(model, Trace("a", events), Trace("b", events, values=({},) * 4)) == []


def test_guards_also_hold_in_a_trace_whose_order_is_new(model):
    def hurried(amount):
        usual = visit(amount, "pay")
        return Trace("no login", usual.events[2:], values=usual.values[2:])

    explain = Explainer(model)
    assert explain(hurried(100)) is None
    assert explain(hurried(900)).id == explain(visit(900, "pay")).id


def test_ending_too_soon_for_the_values_is_explained():
    def retry(failed, *rest):
        return Trace("t", ("try", *rest), values=({"failed": failed}, *[{} for _ in rest]))

    [model] = api.mine([retry(False), retry(True, "alert")] * 10, learner="efsm")
    assert messages(model, retry(True)) == [
        "a trace ended after try with failed True; it was only seen with failed is False"
    ]


def test_a_model_is_described_by_one_sentence_for_each_branch(model):
    assert sorted(describe(model)) == [
        'admin follows login with role == "admin"',
        "decline follows withdraw with amount > balance",
        "pay follows withdraw with amount <= balance and amount <= 500",
        "review follows withdraw with amount <= balance and amount > 500",
        'user follows login with role != "admin"',
    ]


def test_a_moved_limit_is_one_failing_finding(model):
    [finding] = compare(model, bank(limit=800, seed=2))
    assert finding.severity == "fail"
    assert finding.message == (
        "pay follows withdraw with amount <= 800: the limit moved from 500 to 800"
    )


def test_a_changed_set_of_strings_fails(model):
    [finding] = compare(model, bank(admins=("admin", "clerk")))
    assert finding.severity == "fail"
    assert 'it did with role == "admin"' in finding.message


def test_other_samples_of_the_same_program_never_fail():
    first, *others = (bank(limit=437, seed=seed, step=1) for seed in range(8))
    assert not [f for other in others for f in compare(first, other) if f.severity == "fail"]


def test_the_loss_of_a_models_only_guard_is_reported():
    amounts = range(50, 1001, 50)
    [limited] = api.mine(
        [visit(n, "pay" if n <= 500 else "review") for n in amounts], learner="efsm"
    )
    [either] = api.mine([visit(n, to) for n in amounts for to in ("pay", "review")], learner="efsm")
    assert not either.automaton.guarded
    [finding] = compare(limited, either)
    assert "with any values; it did with amount" in finding.message


def test_two_bounds_that_leave_one_number_read_as_an_equation():
    def answer(status):
        then = "retry" if status == 500 else "done"
        return Trace("t", ("get", then), values=({"status": status}, {}))

    [model] = api.mine(map(answer, [499, 500, 501] * 20), learner="efsm")
    assert "retry follows get with status == 500" in describe(model)
