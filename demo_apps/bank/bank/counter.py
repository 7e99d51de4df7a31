"""The rules of the counter."""

REVIEW_ABOVE = 500


def serve(ledger, account, amount):
    """Handle one withdrawal, and return how much cash to hand over."""
    balance = ledger.balance(account)
    line = ledger.withdraw(amount, balance)
    if amount > balance:
        ledger.decline(line)
        return 0
    if amount > REVIEW_ABOVE:
        ledger.review(line, account, amount)
        return 0
    ledger.pay(line, account, amount)
    return amount
