"""A pytest plugin by which `analyze record` gets a Run for each test. PYTEST_DONT_REWRITE"""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from callshape.tracer.session import active

_TEST_FOLDERS = ("test", "tests")


def pytest_configure() -> None:
    """Each new process asks for this plugin itself, if it can import it."""
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != __name__]
    if any(others):
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    if active:
        active[0].mark("")


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    """Tests are not what is traced, even if they live inside the package."""
    if active:
        folder = module_path.parent
        active[0].exclude(str(folder if folder.name in _TEST_FOLDERS else module_path))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if not active:
        return (yield)
    process = active[0]
    process.mark(item.nodeid)
    try:
        return (yield)
    finally:
        process.mark("")
