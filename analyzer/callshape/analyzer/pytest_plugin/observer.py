"""Records the tests that run in this process."""

import os
import shutil
from collections import defaultdict
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path

import pytest

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.files import output_folder
from callshape.analyzer.core.settings import Settings
from callshape.analyzer.pytest_plugin import MARKER, identity
from callshape.analyzer.pytest_plugin.scope import Scope
from callshape.analyzer.readers.recording import read
from callshape.analyzer.regression import paths
from callshape.analyzer.regression.snapshot import NO_TEST, Observation, Status
from callshape.tracer import recording

RECORDING = "recording"


class Observer:
    def __init__(self, config: pytest.Config, scope: Scope, settings: Settings) -> None:
        self._config, self._scope = config, scope
        # The key and the id of each test as it was collected: xdist may add a group's name later.
        self._ids: dict[pytest.Item, tuple[str, str]] = {}
        self._begun: dict[str, pytest.Item] = {}
        self._status: dict[str, Status] = {}
        self._broken_files: set[str] = set()
        # A folder of its own, as another pytest may be running in the same project.
        self._folder = output_folder(scope.root) / f"{RECORDING}-{os.getpid()}"
        self.recording = recording(
            self._folder,
            scope.packages,
            root=scope.root,
            exclude=scope.excluded,
            values=settings.values,
            existing="replace",
        ).start()
        self.recording.mark("")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if item not in self._ids:
            self._ids[item] = identity.key(item), item.nodeid

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._broken_files.add(report.fspath)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._begun[item.nodeid] = item
        self.pytest_itemcollected(item)  # a plugin may have made it since
        self.recording.mark(item.nodeid)
        try:
            return (yield)
        except BaseException:
            self._status[item.nodeid] = "failed"
            raise
        finally:
            self.recording.mark("")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (report.passed or report.skipped):
            self._status[report.nodeid] = "failed"
        elif report.skipped and self._status.get(report.nodeid) != "failed":
            self._status[report.nodeid] = "skipped"
        elif report.when == "call":
            self._status.setdefault(report.nodeid, "passed")

    def finish(self, keep_as: Path) -> Observation:
        """Stop, read the recording, and leave it in `keep_as`."""
        self.recording.stop()
        seen = Observation(
            names=dict(self._ids.values()),
            whole_files=self._whole_files(),
            sources=self._scope.sources(),
            problems=self.recording.problems,
        )
        fingerprints = identity.Fingerprints(self._scope)
        takers: dict[paths.Path, list[str]] = defaultdict(list)
        for run, taken in paths.taken(read(self._folder)):
            item = self._begun.get(run.id)
            key = self._ids[item][0] if item else NO_TEST
            for path in taken:
                takers[path].append(key)
            if item:
                seen.tests[key] = fingerprints.test(item, steady=not run.threaded)
                seen.status[key] = self._status_of(item, run)
        _add(takers, seen)
        self._keep(keep_as)
        return seen

    def _status_of(self, item: pytest.Item, run: Run) -> Status:
        if item.get_closest_marker(MARKER):
            return "marked"
        status = self._status.get(item.nodeid, "skipped")
        return "incomplete" if status == "passed" and not run.complete else status

    def _whole_files(self) -> set[str]:
        if self._config.getoption("lf", False) or any("::" in arg for arg in self._config.args):
            return set()
        # A doctest is collected only on request, so it says nothing of a file's other tests.
        paths = {item.path for item in self._ids if isinstance(item, pytest.Function)}
        return set(map(self._scope.relative, paths)) - self._broken_files

    def _keep(self, place: Path) -> None:
        shutil.rmtree(place, ignore_errors=True)
        with suppress(OSError):
            place.parent.mkdir(exist_ok=True)
            self._folder.rename(place)
        shutil.rmtree(self._folder, ignore_errors=True)


def _add(takers: Mapping[paths.Path, list[str]], seen: Observation) -> None:
    for path, tests in takers.items():
        seen.paths.setdefault(path.function, {}).setdefault(path.text, set()).update(tests)
        seen.sites.setdefault(path.function, {}).setdefault(path.text, path.sites)
