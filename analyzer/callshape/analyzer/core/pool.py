"""Worker processes on the local cores, which can be stopped at any moment."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any


class Pool(ProcessPoolExecutor):
    """The standard pool waits for ever for the rest of a result whose worker died sending it."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")  # a progress thread may be running
        super().__init__(None, context, _follow_parent, (prepare,))
        self._changing, self._killed = threading.Lock(), False

    def submit[Result](
        self, work: Callable[..., Result], /, *args: Any, **named: Any
    ) -> Future[Result]:
        with self._changing, _holding_ctrl_c():
            if self._killed:
                raise BrokenExecutor
            known = set(self._processes)
            future = super().submit(work, *args, **named)
            for new in self._processes.keys() - known:
                sentinel = self._processes[new].sentinel
                threading.Thread(target=self._watch, args=(sentinel,), daemon=True).start()
        return future

    def _watch(self, sentinel: int) -> None:
        wait([sentinel])
        self.kill()

    def kill(self) -> None:
        """With the last writing end of the results closed, their reader stops waiting."""
        with self._changing:
            if not self._killed:
                self._killed = True
                for process in list(self._processes.values()):
                    process.kill()
                self._result_queue._writer.close()  # type: ignore[attr-defined]


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A process that is started in this block is spared Ctrl-C until it can ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(prepare: Callable[[], None]) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    prepare()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
