"""A company whose planner and crew are scripts."""

import re

from tests.support.plans import crew, part, plan
from tests.support.user import note_text

TERMS = {"assertions": ["It draws readers"], "pushback": ["It is vague"]}
WORK = "cat > content.md; echo I wrote it. ; echo LEARNED: readers like pears"


def company(user, title="Acme", body="We write about fruit.\n", **properties):
    own = {"goal": "Reach readers", "crew": ["[[Ada]]"], **properties}
    return user.write(f"Hive/Companies/{title}.md", note_text(body, **own))


def staffed(user, work=WORK, cost_per_run=None, **properties):
    """Pia plans one piece in each cycle, Ada writes it, and Rita reviews it."""
    crew(user, work, cost_per_run=cost_per_run)
    reply = plan(part("piece @", **TERMS))
    command = f"cat >&2; echo '{reply}' | sed s/@/$(date +%N)/g"
    user.agent(command, name="Pia", specialties=["planning"])
    return company(user, crew=["Ada", "Pia"], **properties)


def let_time_pass(user):
    """As if every dispatch had been years earlier."""
    for file in (user.vault / "Hive/Dispatches").glob("*.md"):
        file.write_text(re.sub(r"fired_at: \d{4}", "fired_at: 2020", file.read_text()))
