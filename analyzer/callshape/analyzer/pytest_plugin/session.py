"""One pytest run with callshape: what is recorded where, and how the run ends."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from callshape.analyzer.core import files
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.pytest_plugin import outputs
from callshape.analyzer.pytest_plugin.observer import RECORDING, Observer
from callshape.analyzer.pytest_plugin.scope import Scope
from callshape.analyzer.regression import baseline, snapshot
from callshape.analyzer.regression.snapshot import Observation, Snapshot
from callshape.tracer import TracerError

COULD_NOT = 2

_ENDED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Reading makes many objects and few cycles, and each collection walks all that tests left."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Session:
    """Under xdist each worker records, and the controller combines and judges."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._option, self._root = config, config.option, config.rootpath
        self._worker: str = getattr(config, "workerinput", {}).get("workerid", "")
        self._recording = self._root / files.OUTPUT_FOLDER / RECORDING
        self._observer: Observer | None = None
        self._parts: list[Observation] = []
        self._errors: list[str] = []
        self._old: Snapshot | None = None
        self._report: Report | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if not any(map(self._config.getoption, ("collectonly", "setuponly", "showfixtures"))):
            with self._noting_errors():
                self._start()
        if self._errors:
            pytest.exit(f"callshape: {self._errors.pop()}", COULD_NOT)

    def _start(self) -> None:
        settings = load_settings(self._root).or_strict(self._option.callshape_strict)
        self._settings = settings
        if not (packages := self._option.callshape_package or settings.packages):
            raise CallshapeError(
                "name the package to record, with --callshape-package=PKG"
                ' or with packages = ["PKG"] under [tool.callshape] in pyproject.toml'
            )
        self._scope = Scope(self._config, packages)
        if not self._worker and not self._option.callshape_shard:
            self._old = self._reference()
        if self._config.pluginmanager.has_plugin("dsession"):
            shutil.rmtree(self._recording, ignore_errors=True)
        else:
            self._observer = Observer(self._config, self._scope, settings)
            self._config.pluginmanager.register(self._observer)
            self._config.add_cleanup(self._observer.recording.stop)

    def _reference(self) -> Snapshot | None:
        if (revision := self._option.callshape_against) is not None:
            from callshape.analyzer.pytest_plugin.revision import record_revision

            if self._option.callshape_update:
                raise CallshapeError(
                    "--callshape-against and --callshape-update exclude each other"
                )
            return record_revision(revision, self._config, self._scope)
        old = baseline.load_if_any(self._root / baseline.FOLDER)
        for module in (unit.partition(":")[0] for unit in (old.code if old else ())):
            if not self._scope.covers(module):  # all of it would seem to be lost
                raise CallshapeError(
                    f"the baseline also covers {module}; record the same packages as it did,"
                    f" or delete {baseline.FOLDER}/ to start anew"
                )
        return old

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {}).pop("callshape", None)
        if isinstance(output, bytes):
            self._parts.append(snapshot.decode(output, "a worker's result"))
        elif output:
            self._errors.append(output)
        elif not hasattr(node, "workeroutput"):
            self._parts.append(Observation(problems=["a worker crashed"], finished=False))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with self._noting_errors(), _without_collector():
            if self._observer:
                self._parts.append(self._observer.finish(self._recording / self._worker))
            if self._parts and not self._worker and not self._errors:
                self._report = self._conclude(session)
                self._parts, self._old = [], None  # or each collection from here on would walk them
        if self._worker and (self._errors or self._parts):
            output = self._errors[0] if self._errors else snapshot.encode(self._parts[0])
            self._config.workeroutput["callshape"] = output  # type: ignore[attr-defined]
        elif self._errors:
            session.exitstatus = COULD_NOT
        elif self._report and failing(self._report.findings) and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _conclude(self, session: pytest.Session) -> Report:
        from callshape.analyzer.regression import check

        run = snapshot.combine(self._parts)
        run.finished &= session.exitstatus in _ENDED and not session.shouldfail
        if shard := self._option.callshape_shard:
            run.read_code(self._root)
            files.write(self._path(shard), snapshot.encode(run))
            return Report("Shard", summary=[f"Wrote {shard} for `analyze combine`."])
        if run.passed:
            self._require_packages(run)
        project = check.Project(self._root, self._settings, bool(self._option.callshape_html))
        if self._option.callshape_update:
            report = project.update(self._old, run)
        elif self._option.callshape_against is not None and self._old:
            report = project.compare(self._old, run)
        else:
            report = project.check(self._old, run)
        outputs.write_files(report, self._config)
        return report

    def _require_packages(self, run: Observation) -> None:
        """A few tests may call nothing, but a package that is nowhere is a mistake."""
        modules = {f"{name.partition(':')[0]}." for name in (*run.sources, *run.paths)}
        for package in self._scope.packages:
            if not any(module.startswith(f"{package}.") for module in modules):
                raise CallshapeError(f"no code of the package {package} ran; is that its name?")
        if not run.paths and not self._old:
            raise CallshapeError(f"the tests called nothing in {', '.join(self._scope.packages)}")

    def _path(self, given: str) -> Path:
        return self._config.invocation_params.dir / given

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except (CallshapeError, TracerError) as error:
            self._errors.append(str(error))
        except OSError as error:
            self._errors.append(f"{error.filename}: {error.strerror}")

    def pytest_terminal_summary(self) -> None:
        if self._report:
            outputs.show(self._report, self._config)

    def pytest_unconfigure(self) -> None:
        if not self._worker:
            outputs.last_word(self._report, self._errors, self._config)
