import gc
import importlib
import os
import re
import subprocess
import sys
from textwrap import dedent

import pytest

from callshape.tracer import recording
from recordings import ANALYZERS_PYTHON, runs_in

HOOKS = ["profile", "monitoring"] if sys.version_info >= (3, 12) else ["profile"]
SHOWN = ("True", "False", "raised", "unfinished")

if sys.executable != ANALYZERS_PYTHON:  # these need callshape to be installed
    collect_ignore = [
        f"test_{name}.py" for name in ("opentelemetry", "reading", "record_command", "wrapping")
    ]


class Project:
    """A folder with a module `shop` to trace, and a recording of it."""

    def __init__(self, root, hook):
        self.root, self.hook, self.folder = root, hook, root / "recording"

    def write(self, name, source):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(source).lstrip("\n"))
        importlib.invalidate_caches()

    def load(self, source, name="shop"):
        self.write(f"{name}.py", source)
        sys.modules.pop(name, None)
        return importlib.import_module(name)

    def recording(self, packages=("shop",), **options):
        options = {"hook": self.hook, "existing": "replace"} | options
        return recording(self.folder, packages, **options)

    def record(self, source, **options):
        """The trees of calls that `main()` makes."""
        shop = self.load(source)
        with self.recording(**options):
            shop.main()
        assert self.complete
        return self.trees

    def command(self, *arguments, options=("-p", "shop"), **how):
        """Run Python under `analyze record`."""
        main = "from callshape.analyzer.cli import main; main()"
        record = ["record", "--hook", self.hook, "-o", self.folder, *options, "--"]
        arguments = "-c", main, *record, sys.executable, *arguments
        return self.python(*arguments, python=ANALYZERS_PYTHON, **how)

    def python(self, *arguments, python=sys.executable, **how):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        how = {"env": environment, "capture_output": True, "text": True, "timeout": 120} | how
        return subprocess.run([python, *arguments], **how)

    @property
    def runs(self):
        runs = {}
        for run in runs_in(self.folder):
            runs.setdefault(run.id, []).extend(run.calls)
        return runs

    @property
    def calls(self):
        return [call for calls in self.runs.values() for call in calls]

    @property
    def complete(self):
        return all(run.complete for run in runs_in(self.folder))

    @property
    def trees(self):
        return self.show(self.calls)

    @staticmethod
    def show(calls):
        """One text for each outermost call, such as `main(load=False list.append)`."""
        below = {}
        for call in reversed(calls):
            text = re.sub(r"^[\w.]+:(?! )|<locals>\.", "", call.function.name)
            text += f"={call.outcome}" if call.outcome in SHOWN else ""
            text += f"({' '.join(below[call][::-1])})" if call in below else ""
            below.setdefault(call.caller, []).append(text)
        return below.get(None, [])[::-1]


@pytest.fixture
def make_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    gc.collect()  # the finalizers of an earlier `shop` must not show in this one's recording
    yield lambda hook: Project(tmp_path, hook)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(params=HOOKS)
def project(request, make_project):
    """The test runs once under each hook that this Python has."""
    return make_project(request.param)


@pytest.fixture
def plain(make_project):
    """For tests in which the hook makes no difference."""
    return make_project("auto")
