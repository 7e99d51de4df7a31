"""Balances, and a journal of what happened to each withdrawal."""


class Ledger:
    def __init__(self, balances):
        self.balances = dict(balances)
        self.journal = {}
        self.held = {}

    def balance(self, account):
        return self.balances[account]

    def withdraw(self, amount, balance):
        """Open a request, and return its line in the journal."""
        line = len(self.journal)
        self.journal[line] = f"{amount} of {balance}"
        return line

    def pay(self, line, account, amount):
        self.balances[account] -= amount
        self.journal[line] += ": paid"

    def review(self, line, account, amount):
        """Hold the request until a manager has seen it."""
        self.held[line] = account, amount
        self.journal[line] += ": held"

    def decline(self, line):
        self.journal[line] += ": declined"
