"""A small project to run the plugin on. Its tests assert little, so that faults get past them."""

import gc
import json
import sys
from textwrap import dedent
from typing import NamedTuple

import pytest

STORE = """
import os

DURABLE = True
_tables = {}


def validate(value):
    if value is None:
        raise ValueError(value)


def table():
    if not _tables:
        _tables.update(ready=True)
    return _tables


class Store:
    def __init__(self, path):
        self.file = open(path, "w")
        self.saved = []
        self.dirty = False

    def save(self, key, value, sync=True):
        validate(key)
        validate(value)
        self._touch()
        self.file.write(value)
        self.file.flush()
        if sync and DURABLE:
            os.fsync(self.file.fileno())
        self.saved.append(key)

    def close(self):
        self._touch()
        self.file.close()

    def _touch(self):
        self.dirty = True
"""
CART = """
from shop.store import table, validate


class Cart:
    def __init__(self):
        self.items = []

    def add(self, item):
        table()
        if item == "gift":
            self.wrap()
        else:
            self.price()
        self.items.append(item)

    def wrap(self):
        return "wrapped"

    def price(self):
        return 1

    def checkout(self, store):
        store.save("cart", "paid")
"""
TEST_STORE = """
import pytest
from shop.store import Store

WORD = "v"


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "data")
    yield store
    store.close()


def test_open(store):
    pass


def test_checkout(store):
    from shop.cart import Cart

    Cart().checkout(store)


def test_word(store):
    store.save("k", WORD, sync=False)
"""
TEST_CART = """
import pytest
from shop.cart import Cart


@pytest.mark.parametrize("item", ["gift", "book", "pen"])
def test_add(item):
    Cart().add(item)
"""


_baselines = {}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str
    findings: list

    @property
    def said(self):
        return [f"{finding['severity']}: {finding['message']}" for finding in self.findings]


class Shop:
    def __init__(self, pytester):
        self.pytester, self.root = pytester, pytester.path
        self.write("pyproject.toml", '[tool.callshape]\npackages = ["shop"]\n')
        self.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = --strict-markers\n")
        self.write("shop/__init__.py", "")
        self.write("shop/store.py", STORE)
        self.write("shop/cart.py", CART)
        self.write("tests/test_store.py", TEST_STORE)
        self.write("tests/test_cart.py", TEST_CART)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(dedent(text), newline="\n")

    def append(self, name, text):
        self.write(name, (self.root / name).read_text() + "\n" + dedent(text))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def run(self, *args, apart=False):
        report = self.root / ".callshape-findings.json"
        report.unlink(missing_ok=True)
        run = self.pytester.runpytest_subprocess if apart else self.pytester.runpytest_inprocess
        result = run("-q", "--assert=plain", f"--callshape-json={report}", *args)
        findings = json.loads(report.read_text())["findings"] if report.exists() else []
        return Outcome(result.ret, result.stdout.str(), result.stderr.str(), findings)

    def update(self, *args, **how):
        """Many tests begin with the same baseline, which is made only once."""
        sources = tuple(sorted(file.read_bytes() for file in self.root.rglob("*.py")))
        is_first = not (args or self.baseline)
        if is_first and sources in _baselines:
            for name, text in _baselines[sources].items():
                self.write(f"callshape-baseline/{name}", text.decode())
            return self.baseline
        outcome = self.run("--callshape-update", *args, **how)
        assert outcome.status == 0, outcome
        return _baselines.setdefault(sources, self.baseline) if is_first else self.baseline

    @property
    def baseline(self):
        folder = self.root / "callshape-baseline"
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def shop(pytester, monkeypatch):
    # pytester forgets the modules that a run imports, and these are slow to import each time.
    import callshape.analyzer.mining.evidence.learner
    import callshape.analyzer.pytest_plugin.session
    import callshape.analyzer.regression.check
    import callshape.analyzer.reports.terminal.layout  # noqa: F401

    gc.freeze()  # each run of pytest ends with several full collections
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "callshape.analyzer.pytest_plugin")
    yield Shop(pytester)
    gc.unfreeze()
