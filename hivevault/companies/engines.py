"""What turns a company's dispatch into work."""

from importlib import import_module
from typing import Protocol

from hivevault.board.steps import Rest, Step
from hivevault.board.survey import Survey
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch


class Engine(Protocol):
    def lack(self, company: Company, survey: Survey) -> str | None:
        """Why it cannot be launched, by the notes alone. Quick."""

    def check(self, company: Company, survey: Survey) -> None:
        """Raises Refusal for what only a slow look shows. For commands, never the daemon."""
        return

    def between(self, company: Company, rest: Rest, survey: Survey, horizon: float) -> Step:
        """The step while its next cycle is not due."""
        return rest

    def busy(self, company: Company, survey: Survey, horizon: float) -> Step | None:
        """The step to take instead of beginning a cycle that is due. Quick."""

    def send(self, company: Company, dispatch: Dispatch, survey: Survey, horizon: float) -> Step:
        """The next step of a `pending` dispatch, until that is `sent` or `failed`."""


def of(company: Company) -> Engine:
    return named(company.engine)


def named(name: str) -> Engine:
    engine: Engine = import_module(f"hivevault.companies.{name}").ENGINE
    return engine
