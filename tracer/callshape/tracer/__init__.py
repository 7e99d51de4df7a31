"""Records the calls of a running program. See docs/tracing.md."""

from typing import TYPE_CHECKING

from callshape.tracer.errors import TracerError

if TYPE_CHECKING:
    from callshape.tracer.session import Recording, recording
    from callshape.tracer.wrappers import instrument, traced

__all__ = ["Recording", "TracerError", "instrument", "recording", "traced"]


def __getattr__(name: str) -> object:
    """Load wrapt only for those who use it, and the recorder not for those who only read logs."""
    if name in ("instrument", "traced"):
        from callshape.tracer import wrappers

        return getattr(wrappers, name)
    if name in ("Recording", "recording"):
        from callshape.tracer import session

        return getattr(session, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
