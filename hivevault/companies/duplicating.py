"""Makes a separate identity like an agent's. Its caps and its record go by its own name."""

from itertools import count

from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.records.agent import Agent
from hivevault.vault import schemas
from hivevault.vault.inert import without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.links import is_linkable
from hivevault.vault.names import fold, safe_title

ENVIRONMENT = ("env", "read")


def duplicate(agent: Agent, name: str, survey: Survey, *, with_environment: bool) -> Agent:
    if agent.note.problems:
        raise Refusal(f"{agent.note.problems[0]} Then it can be duplicated.")
    vault = survey.hive.vault
    name = _checked(name, survey) if name else _name_after(agent, survey)
    kept = schemas.rules(Kind.AGENT).keys() - set(() if with_environment else ENVIRONMENT)
    properties = {key: value for key, value in agent.note.properties.items() if key in kept}
    body = without_templater(vault.body(agent.note))
    return Agent.of(vault.create(f"{Kind.AGENT}/{name}.md", properties, body))


def _name_after(agent: Agent, survey: Survey) -> str:
    """Not `Ada 2`, which is how iCloud names a conflicting version."""
    stem = f"{safe_title(agent.title, 100)} duplicate"
    names = (f"{stem} no. {number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not _why_taken(name, survey))


def _checked(name: str, survey: Survey) -> str:
    if name != safe_title(name) or not is_linkable(name):
        raise Refusal(f"A note and its links cannot be named {name!r}. Use a plainer name.")
    if why := _why_taken(name, survey):
        raise Refusal(f"{why} Choose another name.")
    return name


def _why_taken(name: str, survey: Survey) -> str | None:
    """The name of an agent that is gone would bring its record, or its company, with it."""
    index = survey.hive.vault.index
    if index.named(Kind.AGENT, fold(name)):
        return f"There is an agent named {name} already."
    if index.last_runs_of(fold(name), 1):
        return f"An earlier agent named {name} has runs on record."
    if companies := survey.companies.employing(name):
        return f"The crew of {companies[0].title} names {name}."
    return None
