"""A company as its commands and its agents are shown it."""

from typing import Any

from hivevault.board.survey import Survey
from hivevault.companies import dispatches, progress, revenue
from hivevault.governance.entries import origin_scope
from hivevault.records.company import Company
from hivevault.records.dispatch import BRANCHING

_WITH_DEFAULTS = ("engine", "stage", "privacy", "cadence", "launched", "frozen")


def of(company: Company, survey: Survey) -> dict[str, Any]:
    day, cycles = str(survey.today), dispatches.latest(survey.hive, company, 50, BRANCHING)
    spent = {
        name: float(survey.ledger.total(origin_scope(company.id), period).spent.cost)
        for name, period in (("spent_today", day), ("spent_this_month", day[:7]))
    }
    return {
        **company.note.as_json(),
        **{name: getattr(company, name) for name in _WITH_DEFAULTS},
        "progress": progress.of(company, survey),
        **spent,
        "revenue": {code: float(total) for code, total in revenue.totals(company, survey).items()},
        "last_dispatch": next((d.fired_at for d in cycles if d.engine), None),
        "problems": list(map(str, survey.inspector.problems(company.note))),
    }
