"""Something that happened on the board, for whoever is watching."""

from typing import Literal, NamedTuple


class News(NamedTuple):
    kind: Literal[
        "started",
        "retrying",
        "done",
        "needs-you",
        "decided",
        "stopped",
        "waiting",
        "paused",
        "answered",
        "queued",
        "sync",
        "problem",
    ]
    subject: str
    text: str
