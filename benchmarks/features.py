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
from pathlib import Path

import inputs

ANALYZE = shlex.quote(str(Path(sys.executable).with_name("analyze")))
PYTHON = shlex.quote(sys.executable)
PATTERN = "--pattern " + shlex.quote(r"user=(?P<trace>\d+) did (?P<event>\w+)")

Case = tuple[str, Callable[[], str]]  # a name, and what prepares its input and gives its command


def api(code: str) -> str:
    return f"{PYTHON} -c {shlex.quote(f'from callshape.analyzer import *; {code}')}"


def mine(traces: str, options: str = "") -> str:
    return f"{ANALYZE} mine {traces} -o out.json {options}"


def cases(size: int) -> Iterator[Case]:
    @cache
    def written(shape: str, suffix: str = "txt", faulty: bool = False) -> str:
        name = f"{shape}{'-faulty' * faulty}.{suffix}"
        # In a process of its own, since the commands inherit this one's peak memory.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(inputs.write, os.path.abspath(name), shape, suffix, size, faulty).result()
        return name

    @cache
    def model(traces: str) -> str:
        measure(f"{ANALYZE} mine {traces} -o {traces}.model")
        return f"{traces}.model"

    @cache
    def script(program: str) -> str:
        Path(program).mkdir()
        Path(program, "app.py").write_text(inputs.PROGRAMS[program])
        main = f"import app\ndef test(): app.run({size})\nif __name__ == '__main__': test()\n"
        Path(program, "main.py").write_text(main)
        return f"{program}/main.py"

    def record(program: str, folder: str) -> str:
        return f"{ANALYZE} record -p app -o {folder} -- {PYTHON} {script(program)}"

    @cache
    def recorded(program: str) -> str:
        measure(record(program, f"{program}.run"))
        return f"{program}.run"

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
        yield "untraced", lambda: f"{PYTHON} {script(p)}"
        yield "record", lambda: record(p, f"{p}.timed")
        for view in ("calls", "objects", "scenario") if p == "program" else ("calls",):
            yield f"mine {view} view", lambda v=view: mine(recorded(p), f"--view {v}")
        yield "API mine", lambda: api(f"mine(read({recorded(p)!r}))")
        yield "check", lambda: f"{ANALYZE} check {model(recorded(p))} {recorded(p)}"
        yield "report", lambda: f"{ANALYZE} report {model(recorded(p))} -o out.html"
        yield "pytest", lambda: plugin(p)

    def read(suffix: str) -> str:
        return f"{ANALYZE} traces {written('typical', suffix)} {PATTERN * (suffix == 'log')}"

    for shape in inputs.SHAPES:
        yield from ((f"{shape}: {name}", case) for name, case in of_shape(shape))
    yield "typical: mine guards", lambda: mine(written("typical", "mint"), "--learner efsm")
    yield from ((f"read {suffix}", lambda s=suffix: read(s)) for suffix in inputs.FORMATS)
    for program in inputs.PROGRAMS:
        yield from ((f"{program}: {name}", case) for name, case in of_program(program))


def measure(command: str, limit: float = 600) -> str | tuple[float, float]:
    """Wall seconds and peak megabytes, or what went wrong."""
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[10**4, 10**6, 10**7])
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to time")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each case")
    args = parser.parse_args()
    rows = defaultdict(list)
    for size in args.events:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            if size == args.events[0] and re.search(args.only, "start-up"):
                start_up()
            for name, prepare in cases(size):
                if re.search(args.only, name):
                    got = measure(prepare(), args.limit)
                    cell = got if isinstance(got, str) else f"{got[0]:.2f} s, {got[1]:.0f} MB"
                    rows[name].append(cell)
                    print(f"{size:,} {name}: {cell}", file=sys.stderr, flush=True)
    print("| Case |", *(f"{size:,} events |" for size in args.events))
    print("|---" * (1 + len(args.events)) + "|")
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
