"""The one error that the tracer raises on purpose."""


class TracerError(Exception):
    """A recording cannot be made as asked. The message is one line that names the cause."""
