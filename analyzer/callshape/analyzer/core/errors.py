"""The one error that callshape raises on purpose."""


class CallshapeError(Exception):
    """The job cannot be done. The message is one line that names the cause."""
