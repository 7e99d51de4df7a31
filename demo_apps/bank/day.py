"""A day at the counter, with 400 made-up customers: `python day.py [SEED]`."""

import sys
from random import Random

from bank.counter import serve
from bank.ledger import Ledger

random = Random(int(sys.argv[1]) if sys.argv[1:] else 1)
ledger = Ledger({account: random.randrange(2000) for account in range(400)})
paid = sum(serve(ledger, account, random.randrange(50, 1201, 50)) for account in range(400))
print(f"paid out {paid}, and held {len(ledger.held)} requests for review")
