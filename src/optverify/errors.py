"""The error for anything that the user can put right."""


class InputError(ValueError):
    """Its message names the cause, and is shown without a traceback."""
