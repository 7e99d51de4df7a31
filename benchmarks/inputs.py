"""Seeded inputs of any size for the benchmarks."""

import random
from collections.abc import Callable, Iterable, Iterator

from formats import FORMATS, Trace


def machine_walks(rng: random.Random, states: int, events: int, stop: float) -> Iterator[Trace]:
    """Walks on one fixed random machine, where each state offers up to three events."""
    build = random.Random(states)
    names = [f"e{number % events}" for number in range(3 * states)]
    build.shuffle(names)
    out = [
        {
            names.pop(): build.randrange(states) if branch else (state + 1) % states
            for branch in range(build.randint(2, 3))
        }
        for state in range(states)
    ]
    choices = [list(moves.items()) for moves in out]
    while True:
        trace, state = ["begin"], 0
        while state % 4 != 3 or rng.random() > stop:
            event, state = rng.choice(choices[state])
            trace.append(event)
        yield [*trace, "end"]


def one_long(rng: random.Random, size: int) -> Iterator[Trace]:
    walks = up_to(machine_walks(rng, 40, 25, 0.2), size)
    yield [event for walk in walks for event in walk]


def noise(rng: random.Random) -> Iterator[Trace]:
    names = [f"e{number}" for number in range(20)]
    while True:
        yield rng.choices(names, k=25)


def up_to(traces: Iterable[Trace], size: int) -> Iterator[Trace]:
    for trace in traces:
        yield trace
        if (size := size - len(trace)) <= 0:
            return


SHAPES: dict[str, Callable[[random.Random, int], Iterator[Trace]]] = {
    "typical": lambda rng, size: up_to(machine_walks(rng, 40, 25, 0.2), size),
    "5000-events": lambda rng, size: up_to(machine_walks(rng, 2500, 5000, 0.15), size),
    "one-trace": one_long,
    "none-alike": lambda rng, size: up_to(noise(rng), size),
}


def with_faults(traces: Iterable[Trace], rng: random.Random) -> Iterator[Trace]:
    """Every tenth trace loses an event."""
    for number, trace in enumerate(traces):
        if number % 10 == 0:
            del trace[rng.randrange(len(trace))]
        yield trace


def write(path: str, shape: str, suffix: str, size: int, faulty: bool) -> None:
    rng = random.Random(faulty)
    traces = SHAPES[shape](rng, size)
    with open(path, "w") as file:
        file.writelines(FORMATS[suffix](with_faults(traces, rng) if faulty else traces))


# Modules named `app`. Their `run(calls)` makes about that many recorded calls.
PROGRAMS = {
    "program": """
import random
FAULTY = False

class Stock:
    def __init__(self): self.items = []
    def put(self, item): self.items.append(item)
    def empty(self): return not self.items
    def take(self): return self.items.pop()

class Shop:
    def sell(self, rng):
        stock = Stock()
        for item in range(rng.randrange(6)): stock.put(item)
        while not stock.empty(): stock.take()
        if FAULTY and rng.random() < 0.1: stock.put(0)

def run(calls):
    rng = random.Random(1)
    for _ in range(calls // 16): Shop().sell(rng)
""",
    "deep-recursion": """
import sys

class Well:
    def sound(self, depth): return down(self, depth)
    def tick(self): pass

def down(well, depth):
    if depth % 10 == 0: well.tick()
    return depth and down(well, depth - 1)

def run(calls):
    sys.setrecursionlimit(200_000)
    for _ in range(max(1, calls // 100_000)): Well().sound(min(calls, 100_000))
""",
    "5000-models": "".join(f"def step{n}(): pass\n" for n in range(20))
    + "".join(
        f"def f{n}(i):\n    step{n % 20}()\n    if i % 3: step{n % 7}()\n    step{n % 11}()\n"
        for n in range(5000)
    )
    + """
def _call(i): globals()[f"f{i % 5000}"](i)

def _run(calls):
    for i in range(calls // 5): _call(i)

run = _run
""",
}
