"""Errors for records and files that are left out. No reason ever quotes a log."""

from typing import NamedTuple


class Reject(NamedTuple):
    """A record that was left out."""

    line: int | None
    reason: str


class SkippedFile(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class NotALog(SkippedFile):
    """The file is unrelated, empty or binary."""


class UnreadableLog(SkippedFile):
    """The file may be a log, but cannot be read. The reason names the cause and the fix."""


class MostlyBad(UnreadableLog):
    """Too many records were left out to go on."""


class BadRecord(Exception):
    """One record cannot be used. The message is the reject's reason."""
