"""What an agent started gets no `read` or `env` grant that that agent lacked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hivevault import wording
from hivevault.board.steps import Wait
from hivevault.host.sandbox.toolchains import is_within
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.runs.casting import account_of
from hivevault.vault.note import Note


def ceilings(hive: Hive, note: Note) -> list[Note]:
    """It and its origins, where an agent started them."""
    return [each for each in (note, *hive.origins_of(note)) if "started_by" in each.properties]


def marks_in(note: Note) -> dict[str, Any]:
    """What it hands on to the work that it leads to."""
    names = ("started_by", "env_within", "read_within", "started_in", "company")
    return {name: note.properties[name] for name in names if name in note.properties}


def narrowed(agent: Agent, under: Sequence[Note]) -> Agent:
    for ceiling in (note.properties for note in under):
        env = [name for name in agent.env if name in ceiling.get("env_within", ())]
        agent = replace(agent, env=env, read=_shared(agent.read, ceiling.get("read_within", ())))
    return agent


def obstacle(hive: Hive, agent: Agent, under: Sequence[Note]) -> Wait | None:
    """Without its key it could not log in, or would spend from another account."""
    within = narrowed(agent, under)
    lost = [name for name in agent.env if name not in within.env]
    if not lost or account_of(within, hive.machine).name == account_of(agent, hive.machine).name:
        return None
    note = next(n for n in under if lost[0] not in n.properties.get("env_within", ()))
    return Wait(
        f"It needs {wording.listed(lost)}, which {note.properties['started_by']}, who started "
        f"this, lacks. To allow that, add it to `env_within` in {note.path}."
    )


def _shared(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    def inside(paths: Sequence[str], folders: Sequence[str]) -> list[str]:
        return [p for p in paths if any(f == "." or is_within(p, f) for f in folders)]

    return list(dict.fromkeys([*inside(ours, theirs), *inside(theirs, ours)]))
