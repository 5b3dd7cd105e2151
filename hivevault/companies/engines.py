"""What turns a company's dispatch into work."""

from importlib import import_module
from typing import Protocol

from hivevault.board.steps import Step
from hivevault.board.survey import Survey
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch


class Engine(Protocol):
    def lack(self, company: Company, survey: Survey) -> str | None:
        """Why it cannot be launched, by the notes alone. Quick."""

    def busy(self, company: Company, survey: Survey) -> Step | None:
        """The step to take instead of beginning a cycle that is due. Quick."""

    def send(self, company: Company, dispatch: Dispatch, survey: Survey) -> Step:
        """The next step of a `pending` dispatch, until that is `sent` or `failed`."""


def of(company: Company) -> Engine:
    engine: Engine = import_module(f"hivevault.companies.{company.engine}").ENGINE
    return engine
