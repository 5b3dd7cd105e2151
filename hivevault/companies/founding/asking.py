"""The proposal to found a company: it shows a draft, and keeps it."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hivevault.board.news import News
from hivevault.companies.founding.draft import Draft, bullets
from hivevault.governance import proposals
from hivevault.governance.amounts import money, plain, spoken
from hivevault.governance.caps import MILESTONE, THRESHOLD
from hivevault.governance.proposals import Ask
from hivevault.records.blueprint import Blueprint
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, quoted
from hivevault.vault.names import new_id

_SPANS = {MILESTONE: "in all", "daily_budget": "a day", "monthly_budget": "a month"}
_POSTURES = {
    "private-first": "only local agents see its work",
    "balanced": "only local agents get notes and code",
    "cloud-ok": "any of its agents may see its work",
}


def propose(hive: Hive, blueprint: Blueprint, draft: Draft) -> News:
    text = f"From {blueprint.link or 'a blueprint'}.\n\n{shown(draft)}\n\n## Your decision"
    kept = json.dumps(asdict(draft)).replace("<", "\\u003c")
    subject = {"origin_id": blueprint.id, "otherwise": kept}
    proposal = proposals.write(hive, _ask(draft, text), new_id("p"), subject)
    return News("needs-you", blueprint.title, f"Decide {proposal.path}.")


def pending(hive: Hive, blueprint: Blueprint) -> list[Proposal]:
    return [p for p in proposals.of_task(hive, blueprint.id) if p.status == "pending"]


def draft_in(proposal: Proposal) -> Draft | None:
    """None if it is no longer the one that was shown."""
    try:
        draft = Draft(**json.loads(proposal.note.properties["otherwise"]))
    except (KeyError, ValueError, TypeError):
        return None
    return draft if _ask(draft).fingerprint == proposal.fingerprint else None


def shown(draft: Draft) -> str:
    own, lab = draft.company, draft.lab
    unit = f" {own['currency']}" if own["currency"] else ""
    target = f"{plain(money(own['target']))}{unit}" if own["target"] else "none was found"
    budget = [f"{_dollars(own[name])} {span}" for name, span in _SPANS.items() if name in own]
    sections = {
        "Goal": bullets(
            [quoted(own["goal"]), f"Metric: {quoted(own['metric'])}", f"Target: {target}"]
        ),
        "Charter": markdown.callout("quote", quoted(draft.name), as_brief(draft.charter)),
        "Backlog": bullets([quoted(item) for item in own["backlog"]]),
        "Crew": "\n\n".join(
            filter(None, ["\n".join(_chart(draft.crew)), *map(quoted, draft.gaps)])
        ),
        "Capabilities": bullets(draft.capabilities),
        "Compute": bullets(list(_compute(draft))),
        "Budget": f"At most {', '.join(budget)}.",
        "Approvals": "\n\n".join(_approvals(draft)),
        "First Lab": bullets(
            [quoted(lab["hypothesis"]), f"Metric: {quoted(lab['metric'])}, to {lab['direction']}"]
        ),
        "Proof": "As the charter says. hivevault holds each of its tasks to that.",
    }
    opening = (
        f"Approve makes the {draft.archetype} company “{quoted(draft.name)}” and its first private "
        f"Lab, and launches nothing. Reject makes nothing.\n\n{quoted(draft.refinement, 1200)}"
    )
    return "\n\n".join([opening, *(f"## {name}\n\n{text}" for name, text in sections.items())])


def _ask(draft: Draft, text: str = "") -> Ask:
    return Ask("found", f"Found {draft.name}", asdict(draft), text)


def _chart(crew: list[dict[str, Any]]) -> Iterator[str]:
    for member in crew:
        indent = "    " if member["reports_to"] else ""
        yield f"{indent}- {quoted(member['agent'])}: {quoted(member['role'])}"


def _compute(draft: Draft) -> Iterator[str]:
    privacy = draft.company["privacy"]
    yield f"It is {privacy}: {_POSTURES[privacy]}"
    yield f"Once launched, it begins a cycle at most every {draft.company['cadence']}"
    for member in draft.crew:
        place = "local" if member["is_local"] else "hosted"
        yield f"{quoted(member['agent'])}: {quoted(member['runs_on'])}, {place}"


def _approvals(draft: Draft) -> Iterator[str]:
    most = draft.company.get(THRESHOLD)
    spending = [f"Spending more than {_dollars(most)} on one task"] if most else []
    yield "hivevault waits for you before:"
    yield bullets(["Launching it", *spending, "Changing a price or its `progress`"])
    yield "Its agents are told to ask before what the charter lists. Nothing enforces that."


def _dollars(amount: float) -> str:
    return spoken("cost", money(amount))
