"""The errors that a caller may want to tell apart."""


class AlreadyToldError(ValueError):
    """The trial has its result."""


class BudgetExhaustedError(RuntimeError):
    """`ask` was called after the last trial of the budget."""


class InfeasibleError(RuntimeError):
    """There is no recommendation, because nothing that was tried meets the constraints."""


class JournalError(ValueError):
    """The journal cannot be used. It has not been changed."""


class ScriptError(RuntimeError):
    """The command of `tobyqa run` gave no value."""
