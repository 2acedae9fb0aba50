"""The error that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the thing, its value, the rule and the fix."""
