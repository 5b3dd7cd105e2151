"""The next step for the card of an agent's request. Only its proposal can approve it."""

from contextlib import suppress
from functools import partial

from hivevault.board.news import News
from hivevault.board.steps import Close, Rest, Rewrite, Step, Write
from hivevault.board.survey import Survey
from hivevault.governance import proposals
from hivevault.governance.proposals import Ask
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, inert_line
from hivevault.vault.links import wikilink
from hivevault.vault.names import id_from, title_of


def decide(card: Task, survey: Survey) -> Step | None:
    """None unless it is such a card, and is still open."""
    if card.agent_request != "open" or survey.inspector.problems(card.note):
        return None
    asked = [p for p in survey.proposals(card) if p.asks == "request" and p.status != "superseded"]
    if not asked:
        return Write(partial(put_to_person, card, survey), "It is to be put to you.")
    if (proposal := asked[0]).status != "pending":
        return Write(
            partial(_record, survey.hive, card, proposal), "Your decision is to be recorded."
        )
    if proposal.decision or card.status == "archived":
        is_approved = proposal.decision == "approve"
        return Close(proposal, "applied" if is_approved else "rejected", "It is on its card.")
    if card.status != "needs-you":
        return Rewrite({"status": "needs-you"}, f"It is a question. Decide it in {proposal.path}.")
    return Rest(f"{card.waiting_on} See {proposal.path}.", proposal)


def put_to_person(card: Task, survey: Survey) -> News:
    """The agent's server and the daemon may both do it, and write the same."""
    hive, own = survey.hive, card.note.properties
    who = inert_line(own.get("started_by", "An agent"))
    text = (
        f"{markdown.callout('question', f'{who} asks', as_brief(hive.brief_of(card.note)))}\n\n"
        f"Your decision is recorded on {card.link}, for the agent to read. Approve also lets "
        "tasks that depend on that card start. It grants no access and raises no cap."
    )
    ask = Ask("request", card.title, {"card": card.id}, text, own.get("request_options", ()))
    proposal_id = id_from("p", f"{card.id} {len(survey.proposals(card))}")
    subject = {"task": card.link, "task_id": card.id}
    path, properties, body = proposals.composed(ask, proposal_id, subject)
    with suppress(FileExistsError):
        hive.vault.create(path, properties, body)
    hive.vault.refresh(path)
    hive.vault.edit(card.note, {"proposal": wikilink(title_of(path))})
    return News("needs-you", card.title, f"{who} asks for your decision.")


def _record(hive: Hive, card: Task, proposal: Proposal) -> None:
    changes = (
        {"status": "done", "agent_request": "approved"}
        if proposal.status == "applied"
        else {"status": "archived", "agent_request": "rejected"}
    )
    # An option is the agent's own wording.
    chosen = [f"The person chose: {as_brief(option)}" for option in proposal.chosen]
    answer = "\n\n".join(filter(None, [*chosen, proposals.written_answer(hive, proposal)]))
    hive.vault.edit(
        card.note, changes | {"proposal": None, "waiting_on": None}, answer and f"\n{answer}\n"
    )
