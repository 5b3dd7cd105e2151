"""Who decides the next step for each kind of note."""

from hivevault.board import deciding, pins
from hivevault.board.reconciler import Decider
from hivevault.chat import deciding as chats
from hivevault.records.task import Task
from hivevault.vault.layout import Kind


def by_kind(horizon: float) -> dict[Kind, Decider]:
    return {
        Kind.TASK: lambda note, survey: deciding.decide(Task.of(note), survey),
        Kind.CHAT: chats.decide,
        Kind.PIN: pins.decide,
    }
