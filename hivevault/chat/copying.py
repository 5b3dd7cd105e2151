"""Gives another agent copies of an agent's chats, as history that is tied to no run."""

from hivevault.board import cards
from hivevault.board.survey import Survey
from hivevault.chat.thread import Thread
from hivevault.records.agent import Agent
from hivevault.vault import schemas
from hivevault.vault.inert import without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.names import safe_title
from hivevault.vault.note import Note


def histories_of(agent: Agent, survey: Survey) -> list[tuple[Note, str]]:
    chats = sorted(survey.hive.vault.index.of_kind(Kind.CHAT))
    own = (note for note in chats if not note.problems and _is_with(note, agent, survey))
    texts = ((note, Thread.of(survey.hive.vault.body(note)).history) for note in own)
    return [(note, text) for note, text in texts if text]


def give(chat: Note, history: str, agent: Agent, survey: Survey) -> Note:
    kept = schemas.rules(Kind.CHAT).keys() - {"id"}
    properties = {name: value for name, value in chat.properties.items() if name in kept}
    name = safe_title(f"{safe_title(chat.title, 100)} with {agent.title}")
    properties["agent"] = agent.link
    return cards.create(survey.hive, Kind.CHAT, name, properties, without_templater(history))


def _is_with(chat: Note, agent: Agent, survey: Survey) -> bool:
    """One that names nobody is its own only if nobody else has answered in it."""
    if link := chat.properties.get("agent"):
        named = survey.inspector.resolve(link, Kind.AGENT, chat)
        return named is not None and named.path == agent.path
    runs = survey.hive.runs_of(chat.properties.get("id"), ["chat"])
    return set(map(survey.agent_of, runs)) == {agent.path}
