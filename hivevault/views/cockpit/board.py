"""A company's tasks, and what of them waits for the person."""

from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault.inert import quoted
from hivevault.vault.links import target_of
from hivevault.vault.names import title_of
from hivevault.views.activity import as_recorded
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets, folded, titled
from hivevault.views.listings import MOST_LISTED, MOST_LOOKED_AT, Item, named

_LANES = {
    "needs-you": "Needs you",
    "working": "Working",
    "ready": "Waiting to start",
    "ideas": "Ideas",
}


def lanes(facts: Facts) -> Section | None:
    company, counts = facts.company, facts.counts
    if company.engine != "crew" and not counts:
        return None
    parts = [
        titled(
            f"{title} ({counts[s]:,})", bullets(map(_card, facts.lane(s, MOST_LISTED)), counts[s])
        )
        for s, title in _LANES.items()
    ]
    latest = [task for task, _ in facts.results if task.status == "done"]
    done = {task.path: task for task in [*latest, *facts.lane("done", MOST_LISTED)]}
    parts += [
        folded(f"Done ({counts['done']:,})", bullets(map(_card, done.values()), counts["done"])),
        folded(f"Backlog ({len(company.backlog):,})", bullets(map(quoted, company.backlog))),
    ]
    why = "Its next cycle plans some." if company.launched else "Launching it plans some."
    return Section.of("Board", *parts, if_empty=f"It has no tasks on the board. {why}")


def issues(facts: Facts) -> Section:
    counts, items = facts.counts, []
    for task in facts.lane("needs-you", MOST_LISTED):
        receipts = facts.hive.receipts_of(task.id)
        links = [("receipt", receipt.path) for receipt in receipts[-1:]]
        items.append(Item(task.title, task.path, task.waiting_on or "It waits for you.", links))
    unlisted = counts["needs-you"] - len(items)
    for status in (None, "ready", "working"):
        for task in facts.lane(status, MOST_LOOKED_AT):
            items += [Item(task.title, task.path, p.cause) for p in task.note.problems[:1]]
    last = next((dispatch for dispatch in facts.dispatches if dispatch.engine), None)
    if last and last.status == "failed":
        items.insert(
            0, Item(f"The dispatch of {as_recorded(last.fired_at)}", last.path, last.reason)
        )
    lines = bullets((item.as_markdown() for item in items), len(items) + unlisted)
    why = "None: no task needs you or has a faulty property."
    return Section.of("Issues", lines, if_empty=why)


def approvals(facts: Facts) -> Section:
    closed = facts.proposals(are_pending=False, most=MOST_LOOKED_AT)
    return Section.of(
        "Approvals",
        bullets(map(proposal_line, facts.pending)) or "Nothing waits for your decision.",
        folded("Decided", bullets(map(proposal_line, closed))),
    )


def proposal_line(proposal: Proposal) -> str:
    link = named(proposal.title.removesuffix(f" {proposal.id}"), proposal.path)
    return f"{link}: {proposal.asks}, {proposal.status}"


def _card(task: Task) -> str:
    who = f", {quoted(title_of(target_of(task.assignee)))}" if task.assignee else ""
    is_a_goal = " (a goal)" if task.plan else ""
    return f"{named(task.title, task.path)}{is_a_goal}{who}"
