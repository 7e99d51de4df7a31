"""Where independent pieces of work run: in this process, on the local cores, or on a cluster.

Results come back in the order of the pieces, so the place makes no difference to them.
"""

import atexit
import gc
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
lazy from concurrent.futures import BrokenExecutor, Executor

from callshape.analyzer.core.errors import CallshapeError
lazy from callshape.analyzer.core.pool import Pool

type Choice = Callable[[float], Executor | None]  # given the seconds that others could take over

WORTH_SPREADING = 2.0  # seconds; below that, starting processes and copying results eat the gain
BATCH = 0.25  # seconds of small pieces that travel together

_choice: ContextVar[Choice] = ContextVar("workers", default=lambda _: None)
_one_at_a_time = threading.Lock()  # threads share the catching of warnings, and cached judges


def spread[Piece, Result](
    work: Callable[[Piece], Result], pieces: Sequence[Piece], seconds: Sequence[float]
) -> Iterator[Result]:
    """Do the work on each piece. `seconds` is a rough estimate for each."""
    executor = _choice.get()(sum(seconds) - max(seconds)) if len(pieces) > 1 else None
    if executor is None:
        yield from map(work, pieces)
        return
    batches = list(_batches(pieces, seconds))
    try:
        for results, notices in executor.map(partial(_run, work), batches):
            for notice in notices:
                warnings.warn(notice, stacklevel=2)
            yield from results
    except BrokenExecutor as error:
        raise CallshapeError("a worker process died, perhaps for lack of memory") from error


@contextmanager
def _choosing(choice: Choice) -> Iterator[None]:
    token = _choice.set(choice)
    try:
        yield
    finally:
        _choice.reset(token)


@contextmanager
def on_executor(executor: Executor) -> Iterator[None]:
    """Within this block, read files and learn models on the executor."""
    with _choosing(lambda _: executor):
        yield


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise CallshapeError("--scheduler needs Dask: pip install distributed") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CallshapeError(f"no Dask scheduler answers at {address}: {error}") from error
    with client, on_executor(client.get_executor(pure=False)):
        yield


@contextmanager
def on_local_cores() -> Iterator[None]:
    """Start a process for each core, once there is work that gains from them."""

    @cache
    def pool() -> Executor | None:
        if os.process_cpu_count() in (1, None):
            return None
        executor = stack.enter_context(Pool(collect_rarely))
        stack.callback(executor.kill)
        return executor

    with ExitStack() as stack, _choosing(lambda gain: pool() if gain >= WORTH_SPREADING else None):
        yield


def collect_rarely() -> None:
    """For our own processes: they build millions of objects, and hardly any cycles."""
    gc.set_threshold(500_000, 50, 100)
    atexit.register(gc.freeze)  # or Python would look at them all again as it ends


def _batches[Piece](pieces: Sequence[Piece], seconds: Sequence[float]) -> Iterator[Sequence[Piece]]:
    first, load = 0, 0.0
    for end, cost in enumerate(seconds, 1):
        if (load := load + cost) >= BATCH or end == len(pieces):
            yield pieces[first:end]
            first, load = end, 0.0


def _run[Piece, Result](
    work: Callable[[Piece], Result], batch: Sequence[Piece]
) -> tuple[list[Result], list[Warning | str]]:
    with _one_at_a_time, warnings.catch_warnings(record=True, action="always") as caught:
        return [work(piece) for piece in batch], [warning.message for warning in caught]
