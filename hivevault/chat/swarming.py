"""`/swarm-goal` in a chat puts a goal on the board."""

import re

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.chat.thread import Thread, notice_block
from hivevault.errors import Refusal
from hivevault.planning.goals import Goal
from hivevault.vault.inert import inert_line
from hivevault.vault.links import link_to
from hivevault.vault.names import id_from
from hivevault.vault.note import Note

_HANDED_ON = ("attachments", "skills", "max_cost", "company")


def goal_in(message: str) -> str | None:
    found = re.match(r"(?is)/swarm-goal(?:\s+|$)(.*)", message)
    return found[1] if found else None


def queue(chat: Note, thread: Thread, text: str, survey: Survey) -> News:
    """The goal's id comes from the message, so a crash before the answer makes no second one."""
    goal_id = id_from("t", f"{chat.path} {len(thread.exchanges)} {text}")
    handed = {name: chat.properties.get(name) for name in _HANDED_ON}
    goal = Goal(text, {**handed, "id": goal_id})
    try:
        earlier = goal.earlier(survey)
        if earlier and earlier.id != goal_id:
            said = (
                f"That is on the board already, as {earlier.link or 'a task'} ({earlier.status})."
            )
        else:
            goal.check(survey)
            said = f"It is on the board as {link_to(goal.add(survey).path)}, to be planned."
    except Refusal as refusal:
        said = f"Nothing was made. {inert_line(str(refusal), 800)}"
    end = len(thread.body.rstrip())
    survey.hive.vault.splice(chat, end, len(thread.body), thread.open_fence + notice_block(said))
    return News("answered", chat.title, said)
