"""The command's exit status."""

from enum import IntEnum


class Status(IntEnum):
    """What scripts can rely on."""

    DONE = 0
    PARTLY_DONE = 1
    """Some cases of a table failed, or a plan that an exam asks for could not be made."""
    REFUSED = 2
    """The input is bad, or the output could not be written."""
    INTERRUPTED = 130
