"""Carries what a person adds to a task to the agent that is working on it."""

from collections import deque

from hivevault.runs.brief import Brief


class Mailbox:
    """The daemon's thread posts; the run's thread takes."""

    def __init__(self) -> None:
        self.waiting: deque[Brief] = deque()
        self.is_being_written = False
        """Whether more has been typed, and has yet to settle."""
        self.awaits_subagents = False
        """While it does, its silence is no sign that it hangs."""

    @property
    def has_unread(self) -> bool:
        return self.is_being_written or bool(self.waiting)
