"""What is known about the effects of calls on the standard library."""

from callshape.analyzer.regression.paths import MUTATOR, is_outside


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OBSERVERS = _words(
    """access exists fileno fstat getaddrinfo getmtime getsize getvalue is_dir is_file isdir isfile
    listdir lstat peek poll readlink scandir stat tell"""
)
# Doing one of these twice is more than doing it once.
_CUMULATIVE = _words(
    """Popen accept acquire add_done_callback append appendleft call call_at call_later call_soon
    callback check_call check_output create_task ensure_future execute executemany extend
    extendleft fetchone fork get get_nowait heappop heappush input insert insort pop popitem popleft
    print put put_nowait read readexactly readline recv register release reverse rotate run send
    sendall sendto set_exception set_result start submit system task_done write writelines"""
)


def is_action(step: str) -> bool:
    """Whether this call on a resource or callback can change something."""
    return is_outside(step) and step.rpartition(".")[2] not in _OBSERVERS


def is_cumulative(step: str) -> bool:
    return (is_outside(step) or step[0] == MUTATOR) and step.rpartition(".")[2] in _CUMULATIVE
