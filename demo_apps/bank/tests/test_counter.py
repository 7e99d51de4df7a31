from bank.counter import serve
from bank.ledger import Ledger


def test_a_small_amount_is_paid():
    ledger = Ledger({"savings": 300})
    assert serve(ledger, "savings", 100) == 100
    assert ledger.balance("savings") == 200


def test_an_account_can_be_emptied():
    assert serve(Ledger({"savings": 300}), "savings", 300) == 300


def test_more_than_the_balance_is_declined():
    ledger = Ledger({"savings": 300})
    assert serve(ledger, "savings", 350) == 0
    assert ledger.journal == {0: "350 of 300: declined"}


def test_a_large_amount_waits_for_a_manager():
    ledger = Ledger({"savings": 5000})
    assert serve(ledger, "savings", 1000) == 0
    assert ledger.held == {0: ("savings", 1000)}
    assert ledger.balance("savings") == 5000
