"""Who decides the next step for each kind of note."""

import math
from functools import partial

from hivevault.agency import delegating, deliberating
from hivevault.automations import deciding as automations
from hivevault.automations import delivering, emitting
from hivevault.board import deciding, pins
from hivevault.board.reconciler import Decider
from hivevault.board.steps import Rest, Step
from hivevault.board.survey import Survey
from hivevault.chat import deciding as chats
from hivevault.companies import deciding as companies
from hivevault.companies.founding import deciding as blueprints
from hivevault.planning import deciding as goals
from hivevault.records.task import Task
from hivevault.vault.layout import Kind


def by_kind(horizon: float = math.inf) -> dict[Kind, Decider]:
    """No schedule fires for a time after `horizon`."""
    return {
        Kind.TASK: lambda note, survey: of_task(Task.of(note), survey),
        Kind.CHAT: chats.decide,
        Kind.PIN: pins.decide,
        Kind.AUTOMATION: partial(automations.decide, horizon=horizon),
        Kind.SUBAGENT: delegating.decide,
        Kind.COMPANY: partial(companies.decide, horizon=horizon),
        Kind.BLUEPRINT: blueprints.decide,
        Kind.EVENT: delivering.decide,
    }


def of_task(task: Task, survey: Survey) -> Step:
    step = deliberating.decide(task, survey) or deciding.decide(task, survey, goals.decide)
    return (emitting.decide(task, survey) or step) if isinstance(step, Rest) else step
