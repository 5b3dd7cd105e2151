"""An agent asks the person for a decision, on a card in Needs You. The card does nothing else."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hivevault.agency import carding, looking
from hivevault.agency.caller import Caller
from hivevault.board.news import News
from hivevault.board.steps import Close, Rest, Step, Write
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.governance.proposals import Ask
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.links import wikilink
from hivevault.vault.names import fold

_MOST_OPEN = 20


def ask(
    caller: Caller,
    title: str,
    request: str = "",
    context: str = "",
    options: Sequence[str] = (),
    key: str | None = None,
) -> dict[str, Any]:
    hive, text = caller.hive, f"{request}\n\n{context}".strip() or title
    cards = hive.vault.index.with_status(Kind.TASK, "needs-you")
    own = [
        note for note in cards if fold(note.properties.get("started_by", "")) == fold(caller.name)
    ]
    if len(own) >= _MOST_OPEN:
        raise Refusal(f"{_MOST_OPEN} of your cards wait for the person already. Wait for those.")
    waiting = {"status": "needs-you", "priority": "high"}
    task = Task.of(carding.add(caller, title, text, waiting, key))
    if task.status == "needs-you" and not caller.survey.proposals(task):
        said = markdown.callout(
            "question", f"{inert_line(caller.name)} asks", as_brief(caller.told(text))
        )
        outcome = (
            f"Your decision is recorded on {task.link}, for the agent to read. Approve also lets "
            "tasks that depend on that card start. It grants no access and raises no cap."
        )
        asked = Ask(
            "request",
            task.title,
            {"card": task.id},
            f"{said}\n\n{outcome}",
            caller.all_told(options),
        )
        link = wikilink(proposals.propose(hive, asked, task).title)
        waiting_on = f"{inert_line(caller.name)} asks for your decision. Decide its proposal."
        task = Task.of(hive.vault.edit(task.note, {"proposal": link, "waiting_on": waiting_on}))
    advice = (
        "Nothing is approved yet. `show` gives its `decision` later, and a task can depend on it."
    )
    return looking.card(task.note) | {"note": advice}


def decide(task: Task, survey: Survey) -> Step | None:
    """None unless it is such a card, and still waits."""
    proposal = survey.proposal(task) if task.status == "needs-you" else None
    if proposal is None or proposal.asks != "request" or survey.inspector.problems(task.note):
        return None
    if proposal.status in ("applied", "rejected"):
        return Write(
            partial(_record, survey.hive, task, proposal), "Your decision is to be recorded."
        )
    if proposal.status == "pending" and proposal.decision:
        is_approved = proposal.decision == "approve"
        return Close(
            proposal, "applied" if is_approved else "rejected", "It is recorded on its card."
        )
    return Rest(f"{task.waiting_on} See {proposal.path}.", proposal)


def _record(hive: Hive, task: Task, proposal: Proposal) -> News | None:
    is_approved = proposal.status == "applied"
    changes = (
        {"status": "done", "decision": "approved", "waiting_on": None}
        if is_approved
        else {"status": "archived", "decision": "rejected", "waiting_on": "You rejected it."}
    )
    # An option is the agent's own wording.
    chosen = [f"The person chose: {as_brief(option)}" for option in proposal.chosen]
    answer = "\n\n".join(filter(None, [*chosen, proposals.written_answer(hive, proposal)]))
    hive.vault.edit(task.note, changes | {"proposal": None}, answer and f"\n{answer}\n")
    return None
