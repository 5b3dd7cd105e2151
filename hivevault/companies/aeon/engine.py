"""Decides from the last look at the workspace. Whatever is slow is a step to be taken aside."""

import time
from dataclasses import replace
from pathlib import Path
from threading import Event

from hivevault.board.steps import Aside, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.companies import deciding, dispatches
from hivevault.companies.aeon import cards, handoff, looks
from hivevault.companies.aeon.looks import Look
from hivevault.companies.aeon.programs import Programs
from hivevault.companies.aeon.workspace import Workspace, lack_of, place_of, unfit
from hivevault.companies.engines import Engine
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.dispatch import BRANCHING, Dispatch
from hivevault.records.hive import Hive
from hivevault.sync.terms import Terms
from hivevault.vault import durations

_BETWEEN_CYCLES = 600.0
_TURN_SECONDS = 5.0
_LOOKED_AT = 10
_BIND = "Name them with `hivevault company bind`."


class Aeon(Engine):
    def lack(self, company: Company, survey: Survey) -> str | None:
        if company.privacy != "cloud-ok":
            return (
                f"{company.title} is {company.privacy}, and AEON runs on GitHub. "
                "Set `privacy: cloud-ok`, or `engine: crew`."
            )
        if not (company.skill and (place := place_of(company, survey.hive))):
            return f"{company.title} needs an AEON `workspace` and a `skill`. {_BIND}"
        if company.goal and not any(map(str.isalpha, handoff.kept_by_aeon(company.goal))):
            return "AEON keeps only Latin letters of its input. Write the `goal` in those."
        return unfit(place, survey.hive)

    def check(self, company: Company, survey: Survey) -> None:
        if lack := self.lack(company, survey):
            raise Refusal(lack)
        workspace = workspace_of(company, survey.hive)
        if lack := lack_of(company.skill, workspace.skills()):
            raise Refusal(lack)
        looks.forget(workspace.place, survey.hive)

    def between(self, company: Company, rest: Rest, survey: Survey, horizon: float) -> Step:
        hive, place = survey.hive, _place(company, survey.hive)
        if not ((look := looks.kept(place, hive)) and look.holds(horizon, _BETWEEN_CYCLES)):
            reading = looks.anew(place, hive)
            return replace(reading, reason=f"{rest.reason} {reading.reason}")
        until = min(filter(None, (rest.until, look.next_at(_BETWEEN_CYCLES))))
        return _with_new_cards(company, look, hive) or replace(rest, until=until)

    def busy(self, company: Company, survey: Survey, horizon: float) -> Step | None:
        return _obstacle(company, survey, horizon) or _turn_of_another(company, survey, horizon)

    def send(self, company: Company, dispatch: Dispatch, survey: Survey, horizon: float) -> Step:
        hive = survey.hive
        if dispatch.called_at:
            return handoff.conclude(company, dispatch, hive, horizon)
        obstacle = _obstacle(company, survey, horizon)
        return obstacle or handoff.begin(company, dispatch, _place(company, hive), hive)


def workspace_of(company: Company, hive: Hive) -> Workspace:
    """For a command, which may wait for it."""
    if reason := unfit(place := _place(company, hive), hive):
        raise Refusal(reason)
    return Workspace(place, Programs(place, Terms.of(hive), Event()))


def _place(company: Company, hive: Hive) -> Path:
    if (place := place_of(company, hive)) is None:
        raise Refusal(f"{company.title} has no AEON `workspace` and `skill`. {_BIND}")
    return place


def _obstacle(company: Company, survey: Survey, horizon: float) -> Step | None:
    hive, place = survey.hive, _place(company, survey.hive)
    if not ((look := looks.kept(place, hive)) and look.holds(horizon)):
        return looks.anew(place, hive)
    until = look.next_at()
    if look.trouble:
        return Wait(f"It waits, as its workspace cannot be read: {look.trouble}", until=until)
    if step := _with_new_cards(company, look, hive):
        return step
    if lack := lack_of(company.skill, look.skills):
        return Wait(lack, until=until)
    if any(job.is_active for job in look.jobs):
        return Rest("It waits, as its workspace has a run queued or active.", until=until)
    for sharer in _sharers(company, survey):
        for dispatch in _handoffs(sharer, hive):
            if look.at <= handoff.listed_by(dispatch) and not look.shows(dispatch.id):
                return Rest(f"It waits for the run of {dispatch.title} to be listed.", until=until)
    return looks.anew(place, hive) if time.time() >= until else None


def _with_new_cards(company: Company, look: Look, hive: Hive) -> Write | None:
    update = None if look.trouble else cards.update(company, look, hive)
    return Write.of(update, "What its workspace shows is to be noted.") if update else None


def _turn_of_another(company: Company, survey: Survey, horizon: float) -> Rest | None:
    """Whichever has gone longest without a handoff is first, or one could keep the workspace."""

    def rank(each: Company) -> tuple[float, str]:
        times = (durations.moment(d.called_at or "") for d in _handoffs(each, survey.hive))
        return max(times, default=0), each.path

    for other in sorted(_sharers(company, survey), key=rank):
        if other.path == company.path:
            break
        if other.launched and isinstance(
            deciding.decide(other.note, survey, horizon), Aside | Write
        ):
            until = time.time() + _TURN_SECONDS
            return Rest(f"It is the turn of {other.title} in their workspace.", until=until)
    return None


def _sharers(company: Company, survey: Survey) -> list[Company]:
    """With itself."""
    place = place_of(company, survey.hive)
    bound = (each for each in survey.companies.all if each.engine == "aeon" and each.id)
    return [each for each in bound if place_of(each, survey.hive) == place]


def _handoffs(company: Company, hive: Hive) -> list[Dispatch]:
    return [
        each for each in dispatches.latest(hive, company, _LOOKED_AT, BRANCHING) if each.called_at
    ]
