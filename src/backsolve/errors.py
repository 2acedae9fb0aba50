"""The error that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the thing, its value, the rule and the fix."""


class JobError(RuntimeError):
    """The job cannot go on, through no fault of its input: a full disk, or a lost cluster."""
