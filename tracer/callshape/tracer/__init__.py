"""Records the calls of a running program. See docs/tracing.md."""

from callshape.tracer.errors import TracerError
from callshape.tracer.session import Recording

recording = Recording

__all__ = ["Recording", "TracerError", "recording"]
