"""Joins a recording as Python starts. This folder is on PYTHONPATH while one is being made.

The interpreter need not have callshape installed, and may be of any version.
"""

import os
import sys


def _step_aside(here):  # type: ignore[no-untyped-def]
    """Leave `sys.path` as it would have been, and run the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # type: ignore[import-not-found,unused-ignore]  # noqa: F401
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def _join(tracer):  # type: ignore[no-untyped-def]
    from importlib.machinery import PathFinder

    if PathFinder.find_spec("callshape") is None:  # show it the tracer, and nothing beside that
        namespace = sys.modules["callshape"] = type(sys)("callshape")
        namespace.__path__ = [os.path.dirname(tracer)]
    from callshape.tracer.session import join

    join()


_here = os.path.dirname(__file__)
try:
    _step_aside(_here)  # type: ignore[no-untyped-call]
finally:
    if sys.version_info >= (3, 11) and os.environ.get("CALLSHAPE_SESSION"):
        _join(os.path.dirname(_here))  # type: ignore[no-untyped-call]
