"""What a company puts to its person. `settling` carries each out once it is decided."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from hivevault.board.news import News
from hivevault.board.steps import Rest, Step, Write
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.governance.amounts import money, plain
from hivevault.governance.proposals import Ask
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal, ProposalKind
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, inert_line, quoted
from hivevault.vault.names import fold, new_id

_MOST_PENDING = 30


class Matter(NamedTuple):
    ask: Ask
    about: str | None = None
    """The id of the dispatch or task that it concerns."""


def propose(hive: Hive, company: Company, matter: Matter) -> Proposal:
    """A pending one for the same action is reused. Its action is kept in it, to be carried out."""
    pending = [p for p in proposals.of_task(hive, company.id) if p.status == "pending"]
    if same := next((p for p in pending if p.fingerprint == matter.ask.fingerprint), None):
        return same
    if len(pending) >= _MOST_PENDING:
        raise Refusal(f"{_MOST_PENDING} proposals of {company.title} wait for the person already.")
    action = json.dumps(matter.ask.action, sort_keys=True).replace("<", "\\u003c")
    subject = {"of_company": company.link, "origin_id": company.id, "about": matter.about}
    return proposals.write(hive, matter.ask, new_id("p"), subject | {"otherwise": action})


def ask_once(company: Company, matter: Matter, survey: Survey) -> Step:
    for proposal in proposals.of_task(survey.hive, company.id):
        if proposal.status == "pending" and proposal.fingerprint == matter.ask.fingerprint:
            return Rest(f"It waits for your decision in {proposal.path}.")

    def ask() -> News:
        return News(
            "needs-you", company.title, f"Decide {propose(survey.hive, company, matter).path}."
        )

    return Write(ask, "You are to be asked.")


def stalled(company: Company, cycles: int) -> Matter:
    text = (
        f"{cycles} cycles of {company.link} in a row have not moved its goal. If they did, set its "
        "`progress`. Approve, and it tries again, with what you write below. Reject stops it."
    )
    return Matter(
        Ask("stalled", f"Go on with {company.title}", {"launch": company.launch_id}, text)
    )


def price(company: Company, product: str, amount: float, why: str) -> Matter:
    products = company.pairs("products")
    name = next((known for known in products if fold(known) == fold(product.strip())), None)
    if name is None:
        raise Refusal(f"{company.title} has no product {product[:80]!r}. See its `products`.")
    action = {"product": name, "was": products[name], "price": f"{amount:.2f}"}
    text = f"Change the price of {quoted(name)} from {products[name]} to {action['price']}."
    return _matter("price", f"Price of {name}", action, text, company, why)


def progress(company: Company, amount: float, why: str) -> Matter:
    was, new = (plain(money(figure)) for figure in (company.progress, amount))
    text = f"Set `progress` from {was} to {new}. hivevault has not measured it."
    action = {"was": company.progress, "progress": amount}
    return _matter("progress", f"Progress of {company.title}", action, text, company, why)


def share(company: Company, recipient: str, amount: float, why: str) -> Matter:
    action = {
        "to": inert_line(recipient),
        "amount": f"{amount:.2f}",
        "currency": company.currency or "USD",
    }
    due = f"{action['amount']} {action['currency']}"
    text = f"Record that {due} of its revenue is due to {quoted(recipient)}. No money moves."
    return _matter("share", f"Share for {recipient}", action, text, company, why)


def preview(company: Company, task: Task, why: str, survey: Survey) -> Matter:
    files = " · ".join(task.note.properties.get("delivered", ()))
    text = (
        f"Is the result of {task.link} fit for a customer to see? {files}\n\nApprove records that, "
        "and sends nothing. Reject, with what is wrong written below, has the task done again."
    )
    matter = _matter(
        "preview", f"Preview {task.title}", _result_of(company, task, survey), text, company, why
    )
    return matter._replace(about=task.id)


def redirect(company: Company, task: Task, instead: str, survey: Survey) -> Matter:
    if not instead.strip():
        raise Refusal("Say what is to be done instead.")
    action = _result_of(company, task, survey) | {"instead": instead}
    text = f"Have {task.link} done again, from its earlier work, with the change below."
    return _matter("redirect", f"Redirect {task.title}", action, text, company, instead)._replace(
        about=task.id
    )


def replay(company: Company, dispatch: Dispatch) -> Matter:
    if dispatch.occasion not in ("cycle", "replay"):
        raise Refusal(f"{dispatch.title} is no cycle, so there is nothing to replay.")
    text = (
        f"Dispatch {dispatch.link} again, from the input that it had. That spends again, and may "
        "repeat what its work did outside. Nothing of the earlier work is changed."
    )
    action = {"dispatch": dispatch.id, "engine": company.engine}
    return _matter("replay", f"Replay {dispatch.title}", action, text, company, "")._replace(
        about=dispatch.id
    )


def _result_of(company: Company, task: Task, survey: Survey) -> dict[str, Any]:
    own, finding = survey.company_of(task), survey.finding(task)
    if not (
        own and own.path == company.path and task.status == "done" and finding and finding.counts
    ):
        raise Refusal(f"{task.title} is not an accepted task of {company.title}.")
    return {"task": task.id, "receipt": finding.receipt.title}


def _matter(
    kind: ProposalKind, title: str, action: Mapping[str, Any], text: str, company: Company, why: str
) -> Matter:
    said = why.strip() and markdown.callout("quote", "What was said", as_brief(why))
    return Matter(
        Ask(kind, title, action, "\n\n".join(filter(None, [f"For {company.link}: {text}", said])))
    )
