"""Starting, marking and stopping a recording, and following it into child processes."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, Self

from callshape.tracer import children
from callshape.tracer.errors import TracerError
from callshape.tracer.hooks import LOST, Hook
from callshape.tracer.program import objects
from callshape.tracer.recorder import Recorder
from callshape.tracer.storage import folder
from callshape.tracer.storage.folder import Existing, Plan
from callshape.tracer.storage.log import Log

PathLike = str | os.PathLike[str]

_PAUSED = "it was paused while another recording was being made"

active: list[Process] = []  # the last one records; those before it are paused


class Process:
    """This process's part in a session."""

    def __init__(self, session: str, plan: Plan, leader: str | None) -> None:
        """`leader` is None for the process that began the session."""
        self.session = session
        self.plan = plan
        self.excluded: list[str] = []
        self._begin(leader)

    def _begin(self, leader: str | None) -> None:
        self.log = Log(self.session, {"run": self.plan.run, "leader": leader}, self.plan.times)
        self.leader = self.log.name if leader is None else leader
        self.recorder = Recorder(self.log, self.plan)
        self.hook = _choose_hook(self.plan)(self.recorder)
        self.run: str | None = None
        for path in self.excluded:
            self.recorder.scope.exclude(path)

    def start(self) -> None:
        _watch_process()
        if active:
            active[-1].recorder.report(_PAUSED)
            active[-1].hook.remove()
        active.append(self)
        self.recorder.collector.watch()
        self._install()

    def stop(self) -> None:
        if self not in active:
            return
        was_recording = self is active[-1]
        if was_recording:
            self._check()
            self.hook.remove()
        active.remove(self)
        self.recorder.collector.leave()
        self.log.close()
        if was_recording and active:
            active[-1].recorder.drop_stack()
            active[-1]._install()

    def mark(self, run: str) -> None:
        is_recording = active[-1:] == [self]
        intact = is_recording and self._check()
        if self.leader != self.log.name:
            self.leader = os.environ[children.LEADER] = self.log.name
        if run != self.run:
            self.run = run
            self.recorder.mark(run.encode(errors="backslashreplace").decode())
        if not is_recording:
            self.recorder.report(_PAUSED)
        elif not intact:
            self.recorder.drop_stack()
            self._install()

    def exclude(self, path: str) -> None:
        self.excluded.append(path)
        self.recorder.scope.exclude(path)

    def continue_after_fork(self) -> None:
        frames = self.recorder.running()
        self.hook.remove()
        self._begin(self.leader)
        self.recorder.adopt(frames)
        self.recorder.collector.watch()
        self._install()

    def _install(self) -> None:
        try:
            if sys.version_info < (3, 13) and type(self.hook) is not Hook:
                objects.locals_to_fast()  # it imports, which must not happen amid the user's mocks
            self.hook.install()
        except Exception as error:
            self.recorder.fault(error)
        self._check()

    def _check(self) -> bool:
        """Report what went wrong unseen, and tell whether the hook is still there."""
        if self.recorder.overflowed:
            self.recorder.overflowed = False
            self.recorder.report("calls near the recursion limit are missing")
        if not (installed := self.hook.is_installed()):
            self.recorder.report(LOST)
        return installed


class Recording:
    """Records this process and its children into a folder. See docs/tracing.md."""

    def __init__(
        self,
        path: PathLike,
        packages: Iterable[str] = (),
        *,
        root: PathLike | None = None,
        exclude: Iterable[str] = (),
        values: Iterable[str] = (),
        times: bool = False,
        hook: str = "auto",
        existing: Existing = "refuse",
    ) -> None:
        self.path = os.path.abspath(path)
        self._existing = existing
        self._plan = Plan(
            root=os.path.abspath(root or os.getcwd()),
            run=os.path.basename(sys.argv[0]) or "python",
            packages=_several(packages),
            exclude=_several(exclude),
            values=_several(values),
            times=times,
            hook=hook,
        )
        self._process: Process | None = None
        folder.check(self._plan)
        if existing not in ("refuse", "replace", "append"):
            raise TracerError(f'existing must be "refuse", "replace" or "append", not {existing!r}')

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *raised: Any) -> None:
        self.stop()
        if self._process is None or os.getpid() != self._pid:
            return
        for problem in self.problems:
            print(f"callshape: the recording is incomplete: {problem}", file=sys.stderr)
        for package in self.unmatched:
            print(f"callshape: no code of the package {package} ran", file=sys.stderr)

    def start(self) -> Self:
        if self._process in active:
            raise TracerError("this recording has already started")
        _choose_hook(self._plan)
        try:
            folder.claim(self.path, self._existing)
            session = folder.begin_session(self.path, self._plan)
        except OSError as error:
            raise TracerError(f"cannot record into {self.path}: {error.strerror}") from error
        self._pid = os.getpid()
        self._process = Process(session, self._plan, None)
        self._variables = children.variables(session, self._process.leader, os.environ)
        self._variables_before = {name: os.environ.get(name) for name in self._variables}
        os.environ.update(self._variables)
        self._process.start()
        return self

    def stop(self) -> None:
        if self._process is None or self._process not in active:
            return
        self._process.stop()
        children.restore(self._variables_before, self._variables)
        if os.getpid() == self._pid:
            folder.end_session(self._process.session)

    def mark(self, run: str) -> None:
        """Name the Run that calls belong to from now on, in all threads and new processes."""
        self._started().mark(run)

    def exclude(self, path: PathLike) -> None:
        """Treat a file or folder that has not run yet as outside the traced packages."""
        self._started().exclude(path := os.path.abspath(path))
        with suppress(OSError):
            folder.add_exclusion(self._started().session, path)

    @property
    def problems(self) -> list[str]:
        """Why calls may be missing, in any process."""
        process = self._started()
        ours = [*process.recorder.problems, *filter(None, [process.log.failure])]
        return list(dict.fromkeys(ours + folder.survey(process.session).problems))

    @property
    def unmatched(self) -> list[str]:
        """The packages of which no code has run, in any process."""
        matched = folder.survey(self._started().session).matched
        return [package for package in self._plan.packages if package not in matched]

    def _started(self) -> Process:
        if self._process is None:
            raise TracerError("this recording has not started")
        return self._process


recording = Recording


def join() -> None:
    """Take part in the session that the environment names, if it is still running."""
    if active:
        return
    session = os.environ[children.SESSION]
    try:
        plan, excluded = folder.load_plan(session)
    except OSError:
        return
    try:
        process = Process(session, plan, os.environ.get(children.LEADER, ""))
    except TracerError as error:
        print(f"callshape: {error}", file=sys.stderr)
        return
    for path in excluded:
        process.exclude(path)
    if plan.per_test:
        plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
        plugins = [*filter(None, plugins), "callshape.tracer.per_test"]
        os.environ["PYTEST_PLUGINS"] = ",".join(dict.fromkeys(plugins))
    process.start()


def _several(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _choose_hook(plan: Plan) -> type[Hook]:
    if not plan.packages and not plan.project:
        return Hook
    if sys.version_info >= (3, 12) and plan.hook != "profile":
        from callshape.tracer.hooks.monitoring import MonitoringHook

        return MonitoringHook
    if plan.hook == "monitoring":
        raise TracerError("the monitoring hook needs Python 3.12 or later")
    from callshape.tracer.hooks.profiling import ProfileHook

    return ProfileHook


@cache
def _watch_process() -> None:
    atexit.register(_stop_all)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)


def _stop_all() -> None:
    for process in active[::-1]:
        process.stop()


def _after_fork() -> None:
    for process in active:
        process.log.abandon()
        process.recorder.collector.leave()
    if active:
        del active[:-1]
        if folder.is_running(active[0].session):
            active[0].continue_after_fork()
        else:
            active.pop().hook.remove()
