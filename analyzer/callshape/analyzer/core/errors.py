"""The one error and the one warning that callshape raises on purpose."""


class CallshapeError(Exception):
    """The job cannot be done. The message is one line that names the cause."""


class CallshapeWarning(UserWarning):
    """The job goes on, but the user should know: some input was left out, for instance."""
