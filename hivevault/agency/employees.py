"""What a member of a crew may do about its company: read how it stands, and propose."""

from typing import Any

from hivevault.agency.caller import Caller
from hivevault.companies import controls, matters, summary
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.task import Task
from hivevault.runs import privacy
from hivevault.vault.layout import Kind

_SHOWN = (
    *(
        "title",
        "goal",
        "metric",
        "target",
        "progress",
        "currency",
        "stage",
        "directives",
        "backlog",
    ),
    *("roles", "products", "frozen", "daily_budget", "monthly_budget", "spent_today"),
)


def company_of(caller: Caller) -> Company:
    link = caller.company
    note = link and caller.survey.inspector.resolve(link, Kind.COMPANY, caller.agent.note)
    if not note or note.problems:
        raise Refusal(
            "You work for no company, or its note has a problem that the person must mend."
        )
    if reason := privacy.objection(company := Company.of(note), caller.agent, caller.hive):
        raise Refusal(f"{caller.name} may not see the work of {company.title}. {reason}")
    return controls.with_own_id(caller.hive, company)


def show(caller: Caller) -> dict[str, Any]:
    whole = summary.of(company_of(caller), caller.survey)
    return {name: whole[name] for name in _SHOWN if name in whole}


def price(caller: Caller, name: str, amount: float, why: str = "") -> dict[str, Any]:
    return _propose(caller, matters.price(company_of(caller), name, amount, _signed(caller, why)))


def progress(caller: Caller, amount: float, why: str = "") -> dict[str, Any]:
    return _propose(caller, matters.progress(company_of(caller), amount, _signed(caller, why)))


def share(caller: Caller, name: str, amount: float, why: str = "") -> dict[str, Any]:
    recipient = caller.told(name)
    return _propose(
        caller, matters.share(company_of(caller), recipient, amount, _signed(caller, why))
    )


def preview(caller: Caller, name: str, why: str = "") -> dict[str, Any]:
    task = Task.of(caller.find(name))
    return _propose(
        caller, matters.preview(company_of(caller), task, _signed(caller, why), caller.survey)
    )


def redirect(caller: Caller, name: str, why: str) -> dict[str, Any]:
    task = Task.of(caller.find(name))
    return _propose(
        caller, matters.redirect(company_of(caller), task, caller.told(why), caller.survey)
    )


def _signed(caller: Caller, why: str) -> str:
    return f"{caller.name}: {caller.told(why) or 'no reason given'}"


def _propose(caller: Caller, matter: matters.Matter) -> dict[str, Any]:
    proposal = matters.propose(caller.hive, company_of(caller), matter)
    return {"proposal": proposal.title, "status": "pending", "note": "The person decides it."}
