"""The errors that a user can cause."""


class SonoCutError(Exception):
    """Base of every error that a user can cause. Its text is a sentence that names the cause."""


class NoOutlineError(SonoCutError):
    """The input is valid, but the method finds no region that meets its criteria."""


class RowError(SonoCutError):
    """A row of a table is at fault, and the text names its line."""


class CancelledError(SonoCutError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled; nothing was changed.") -> None:
        super().__init__(message)
