"""The errors that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the thing, its value, the rule and the fix."""


class JobError(RuntimeError):
    """The job cannot go on, through no fault of its input: a full disk, or a lost cluster."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. The message says how to go on, and `partial` holds what there was by then."""

    def __init__(self, message: str, partial: object = None) -> None:
        super().__init__(message)
        self.partial = partial
