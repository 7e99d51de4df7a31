"""The environment by which a new Python process finds the recording and joins it."""

import os
from collections.abc import Mapping

SESSION = "CALLSHAPE_SESSION"
LEADER = "CALLSHAPE_LEADER"  # the log whose marks say which Run a new process belongs to

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def variables(session: str, leader: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to an environment so that its Python processes are recorded."""
    path = environment.get("PYTHONPATH", "")
    if _STARTUP not in path.split(os.pathsep):
        path = _STARTUP + os.pathsep + path if path else _STARTUP
    return {SESSION: session, LEADER: leader, "PYTHONPATH": path}


def restore(before: Mapping[str, str | None], ours: Mapping[str, str]) -> None:
    """Undo our changes to the environment, but none that the program has made since."""
    for name, value in before.items():
        if os.environ.get(name) != ours[name]:
            continue
        if value is None:
            del os.environ[name]
        else:
            os.environ[name] = value
