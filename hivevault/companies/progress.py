"""How far a company is toward its target."""

from decimal import Decimal

from hivevault.board.survey import Survey
from hivevault.governance import entries
from hivevault.governance.ledger import ALL_TIME
from hivevault.records.company import Company


def of(company: Company, survey: Survey) -> float:
    if not company.currency:
        return company.progress
    scope = entries.scope_in(entries.book_of(entries.REVENUE, company.id), company.currency)
    return float(Decimal(str(company.progress)) + survey.ledger.total(scope, ALL_TIME).spent.cost)


def is_reached(company: Company, survey: Survey) -> bool:
    return company.target is not None and of(company, survey) >= company.target
