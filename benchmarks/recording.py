"""What recording costs: for each kind of call, for a whole command, and at scale.

python benchmarks/recording.py calls [--hook profile]
python benchmarks/recording.py command -p jinja2 -- python -m pytest -q
python benchmarks/recording.py scale --events 100000000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import types
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from callshape.analyzer.readers.recording import read
from callshape.tracer import instrument, recording

ANALYZE = str(Path(sys.executable).with_name("analyze"))
WORKLOAD = """
def idle(): pass
def numbers(count):
    yield from range(count)
class Item:
    def idle(self): pass

def function(count):
    for _ in range(count): idle()
def method(count):
    item = Item()
    for _ in range(count): item.idle()
def new_object(count):
    for _ in range(count): Item().idle()
def generator_step(count):
    for _ in numbers(count): pass
def mutator(count):
    items = set()
    for _ in range(count): items.add(1)
def unrecorded_builtin(count):
    for _ in range(count): "a".upper()
"""
KINDS = ("function", "method", "new_object", "generator_step", "mutator", "unrecorded_builtin")


def load(name: str) -> types.ModuleType:
    module = types.ModuleType(name)
    exec(compile(WORKLOAD, f"{name}.py", "exec"), vars(module))
    return module


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def count_calls(folder: Path) -> int:
    return sum(call.outcome is None for run in read(folder) for call in run.calls)


def read_through(folder: Path) -> None:
    for run in read(folder):
        deque(run.calls, 0)


def calls(options: argparse.Namespace, folder: Path) -> None:
    count, wrapped = options.count, load("wrapped")
    instrument(wrapped)
    cases = [(kind, getattr(load("traced"), kind), ["traced"]) for kind in KINDS]
    cases += [("outside code", load("outside").function, ["traced"])]
    cases += [("wrapped method", wrapped.method, [])]
    print(f"{'ns for each':20}{'not recording':>15}{'recording':>11}{'reading':>9}{'bytes':>7}")
    for name, work, packages in cases:
        idle = seconds(partial(work, count))
        with recording(folder, packages, hook=options.hook, existing="replace"):
            load("traced").idle()
            busy = seconds(partial(work, count))
        reading = seconds(partial(read_through, folder)) / 3
        ns = [spent / count * 1e9 for spent in (idle, busy, reading)]
        print(f"{name:20}{ns[0]:15.0f}{ns[1]:11.0f}{ns[2]:9.0f}{size_of(folder) / count / 3:7.1f}")


def command(options: argparse.Namespace, folder: Path) -> None:
    def cpu(arguments: list[str]) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    record = [ANALYZE, "record", "--hook", options.hook, "-p", options.package, "-o", str(folder)]
    commands = [options.command, [*record, "--", *options.command]]
    if options.plugin:
        commands.append([*options.command, f"--callshape-package={options.package}"])
    turns = [[cpu(each) for each in commands] for _ in range(5)]
    plain, traced, *checked = map(min, zip(*turns, strict=True))
    count = count_calls(folder)
    print(f"plain {plain:.2f} s; recorded {traced:.2f} s ({traced / plain:.2f}x)")
    print(f"{count:,} calls; {size_of(folder) / count:.1f} bytes a call")
    for spent in checked:
        print(f"with the plugin {spent:.2f} s ({spent / traced - 1:.0%} more than recorded)")


def scale(options: argparse.Namespace, folder: Path) -> None:
    def show(step: str, spent: float) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{step}: {spent:.1f} s; peak memory so far {peak >> 10} MB", flush=True)

    show("start", 0)
    with recording(folder, ["traced"], hook=options.hook):
        spent = seconds(partial(load("traced").method, options.events // 2), 1)
    show(f"wrote {options.events:,} events in {size_of(folder) >> 20} MB", spent)
    show("read them", seconds(partial(read_through, folder), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    benchmarks = parser.add_subparsers(required=True)
    parsers = {run: benchmarks.add_parser(run.__name__) for run in (calls, command, scale)}
    for run, own in parsers.items():
        own.set_defaults(run=run)
        own.add_argument("--hook", default="auto")
    parsers[calls].add_argument("--count", type=int, default=200_000)
    parsers[command].add_argument("-p", "--package", required=True)
    parsers[command].add_argument("--plugin", action="store_true", help="time pytest's check too")
    parsers[command].add_argument("command", nargs="+")
    parsers[scale].add_argument("--events", type=int, default=10_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.run(options, Path(folder))


if __name__ == "__main__":
    main()
