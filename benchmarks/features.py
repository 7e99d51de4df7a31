"""Times every feature as a whole process, through the command line and the Python API.

python benchmarks/features.py --events 10000 1000000 10000000 --only 'mine|check'
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import cache
from importlib.util import find_spec
from math import log10
from pathlib import Path

import inputs

ANALYZE = shlex.quote(str(Path(sys.executable).with_name("analyze")))
PYTHON = shlex.quote(sys.executable)
LOG = r"user=(?P<trace>\d+) did (?P<event>\w+)"
# AALpy learns Mealy machines, so each event is the output for a dummy input.
AALPY = """
import sys
from aalpy.learning_algs.general_passive.GsmAlgorithms import run_k_tails
runs = [[(0, sys.intern(e)) for e in (line + " $").split()] for line in open(sys.argv[1])]
run_k_tails(runs, "mealy", 2, print_info=False)
"""

Result = str | tuple[float, float]  # what went wrong, or wall seconds and peak megabytes
Case = tuple[str, Callable[[], str]]  # a name, and what prepares its input and gives its command


def api(code: str) -> str:
    return f"{PYTHON} -c " + shlex.quote(f"from callshape.analyzer import *\n{code}")


def mine(traces: str, options: str = "") -> str:
    return f"{ANALYZE} mine {traces} -o out.json {options}"


def cases(size: int) -> Iterator[Case]:
    @cache
    def written(shape: str, suffix: str = "txt", faulty: bool = False) -> str:
        name = f"{shape}{'-faulty' * faulty}.{suffix}"
        if not Path(name).exists():
            # In a process of its own, since the commands inherit this one's peak memory.
            with ProcessPoolExecutor(1) as writer:
                draft = os.path.abspath("draft")
                writer.submit(inputs.write, draft, shape, suffix, size, faulty).result()
            os.rename(draft, name)
        return name

    @cache
    def model(traces: str, options: str = "") -> str:
        measure(f"{ANALYZE} mine {traces} -o {traces}.model {options}")
        return f"{traces}.model"

    @cache
    def script(program: str) -> str:
        Path(program).mkdir(exist_ok=True)
        Path(program, "app.py").write_text(inputs.PROGRAMS[program])
        main = f"import app, sys\ndef test(): app.run({size})\nif __name__ == '__main__':\n"
        main += "    app.FAULTY = 'faulty' in sys.argv\n    test()\n"
        Path(program, "main.py").write_text(main)
        return f"{program}/main.py"

    def record(program: str, folder: str) -> str:
        return f"{ANALYZE} record -p app -o {folder} -- {PYTHON} {script(program)}"

    @cache
    def recorded(program: str, argument: str = "") -> str:
        measure(f"{record(program, f'{program}{argument}.run')} {argument}")
        return f"{program}{argument}.run"

    def plugin(program: str) -> str:
        pytest = f"{PYTHON} -m pytest --rootdir {program} {script(program)} --callshape-package app"
        measure(f"{pytest} --callshape-update")
        return pytest

    def of_shape(s: str) -> Iterator[Case]:
        def old() -> str:
            return model(written(s))

        def new() -> str:
            return written(s, faulty=True)

        yield "rules", lambda: f"{ANALYZE} rules {written(s)}"
        yield "mine", lambda: mine(written(s))
        yield "mine kTail", lambda: mine(written(s), "--learner ktail")
        yield "mine plain kTail", lambda: mine(written(s), "--learner ktail --no-steering")
        yield "check", lambda: f"{ANALYZE} check {old()} {new()}"
        yield "diff", lambda: f"{ANALYZE} diff {old()} {model(new())}"
        yield "report", lambda: f"{ANALYZE} report {old()} -o out.html"
        yield "API mine", lambda: api(f"mine(read({written(s)!r}))")
        yield "API check", lambda: api(f"check(load({old()!r}), read({new()!r}))")
        yield "API diff", lambda: api(f"diff(load({old()!r}), load({model(new())!r}))")

    def of_program(p: str) -> Iterator[Case]:
        def old() -> str:
            return model(recorded(p))

        yield "untraced", lambda: f"{PYTHON} {script(p)}"
        yield "record", lambda: record(p, f"{p}.timed")
        for view in ("calls",) if p == "5000-models" else ("calls", "objects", "scenario"):
            yield f"mine {view} view", lambda v=view: mine(recorded(p), f"--view {v}")
        yield "API mine", lambda: api(f"mine(read({recorded(p)!r}))")
        yield "check", lambda: f"{ANALYZE} check {old()} {recorded(p)}"
        if p == "program":
            yield "check faulty", lambda: f"{ANALYZE} check {old()} {recorded(p, 'faulty')}"
        yield "API check", lambda: api(f"check(load({old()!r}), read({recorded(p)!r}))")
        yield "report", lambda: f"{ANALYZE} report {old()} -o out.html"
        yield "pytest", lambda: plugin(p)

    def of_format(f: str) -> Iterator[Case]:
        option, argument = (f"--pattern {shlex.quote(LOG)}", LOG) if f == "log" else ("", None)
        every = "for _ in read({!r}, pattern={!r}): pass".format
        yield "read", lambda: f"{ANALYZE} traces {written('typical', f)} {option}"
        yield "API read", lambda: api(every(written("typical", f), argument))

    def of_guards() -> Iterator[Case]:
        def old() -> str:
            return model(written("typical", "mint"), "--learner efsm")

        yield "mine", lambda: mine(written("typical", "mint"), "--learner efsm")
        yield "check", lambda: f"{ANALYZE} check {old()} {written('typical', 'mint', True)}"

    if find_spec("aalpy"):
        yield "typical: AALpy", lambda: f"{PYTHON} -c {shlex.quote(AALPY)} {written('typical')}"
    for shape in inputs.SHAPES:
        yield from ((f"{shape}: {name}", case) for name, case in of_shape(shape))
    yield from ((f"guards: {name}", case) for name, case in of_guards())
    for suffix in inputs.FORMATS:
        yield from ((f"{suffix}: {name}", case) for name, case in of_format(suffix))
    for program in inputs.PROGRAMS:
        yield from ((f"{program}: {name}", case) for name, case in of_program(program))


def measure(command: str, limit: float = 600) -> Result:
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL, stderr=errors)
        timer = threading.Timer(limit, child.kill)
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        timer.cancel()
        errors.seek(0)
        said = errors.read()
    if seconds >= limit:
        return f"over {limit:.0f} s"
    if child.returncode not in (0, 1) or "Traceback" in said:
        return f"failed: {said.strip()[-100:]!r}"
    return seconds, usage.ru_maxrss / 1024


def start_up() -> None:
    Path("small.txt").write_text("open read close\nopen write write close\n")
    for name, command in {
        "python -c pass": f"{PYTHON} -c pass",
        "analyze --help": f"{ANALYZE} --help",
        "small analyze mine": mine("small.txt"),
    }.items():
        print(f"{name}: {1000 * min(measure(command)[0] for _ in range(20)):.0f} ms")


def best(command: str, limit: float, patience: float) -> Result:
    """The quickest of up to five runs, as many as begin within `patience` seconds."""
    runs: list[tuple[float, float]] = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) <= patience:
        if isinstance(run := measure(command, limit), str):
            return run
        runs.append(run)
    return min(runs)


def show(result: Result) -> str:
    return result if isinstance(result, str) else f"{result[0]:.2f} s, {result[1]:.0f} MB"


def growth(results: list[Result], sizes: list[int]) -> str:
    """Of time and of memory for ten times the input, between the last two sizes."""
    if len(sizes) < 2 or isinstance(results[-2], str) or isinstance(results[-1], str):
        return ""
    steps = log10(sizes[-1] / sizes[-2])
    return ", ".join(f"{(b / a) ** (1 / steps):.1f}" for a, b in zip(*results[-2:], strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[10**4, 10**6, 10**7])
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to time")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each case")
    parser.add_argument("--patience", type=float, default=1, help="seconds to repeat a case for")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs here for reuse")
    args = parser.parse_args()
    rows = defaultdict(list)
    for size in args.events:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(args.keep or scratch, str(size))).mkdir(parents=True, exist_ok=True)
            with chdir(folder):
                if size == args.events[0] and re.search(args.only, "start-up"):
                    start_up()
                for name, prepare in cases(size):
                    if re.search(args.only, name):
                        rows[name].append(result := best(prepare(), args.limit, args.patience))
                        print(f"{size:,} {name}: {show(result)}", file=sys.stderr, flush=True)
    print("| Case |", *(f"{size:,} events |" for size in args.events), "Growth |")
    print("|---" * (2 + len(args.events)) + "|")
    for name, results in rows.items():
        print(f"| {name} |", *(f"{show(r)} |" for r in results), growth(results, args.events), "|")


if __name__ == "__main__":
    main()
