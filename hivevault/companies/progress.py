"""How far a company is toward its target."""

from hivevault.board.survey import Survey
from hivevault.records.company import Company


def of(company: Company, survey: Survey) -> float:
    return company.progress


def is_reached(company: Company, survey: Survey) -> bool:
    return company.target is not None and of(company, survey) >= company.target
