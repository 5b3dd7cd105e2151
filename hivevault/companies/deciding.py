"""The next step for a company: carry out a decision, finish a dispatch, or begin a cycle."""

import time
from dataclasses import replace
from functools import partial
from itertools import takewhile

from hivevault.board import employment, holds
from hivevault.board.steps import Broken, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.companies import controls, dispatches, engines, matters, progress, revenue, settling
from hivevault.host import clock
from hivevault.records.company import Company
from hivevault.records.dispatch import BRANCHING, Dispatch
from hivevault.vault import durations
from hivevault.vault.inert import quoted
from hivevault.vault.note import Note

MOST_IN_VAIN = 3
"""Cycles in a row that may leave the goal where it was, before the person is asked."""
_BACK_OFF = 4
_LOOKED_AT = 50


def decide(note: Note, survey: Survey, horizon: float) -> Step:
    """No cycle begins for a time after `horizon`, so that a single pass comes to an end."""
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    hive, company = survey.hive, Company.of(note)
    if claim := survey.fleet.claim_elsewhere(company.id):
        return Wait(f"It is with {claim.machine} now.", False)
    if company.is_blank:
        return Rest("It is untitled and empty.")
    if not company.id or hive.is_a_copy(note):
        return Write.of(partial(controls.with_own_id, hive, company), "It is to get an id.")
    if step := settling.next_step(company, survey) or revenue.next_step(company, survey):
        return step
    if not company.launched and company.launch_id:
        return Write.of(partial(controls.change, hive, company, launch_id=None), "It is stopped.")
    if company.frozen:
        return Rest(employment.frozen(company))
    if survey.is_elsewhere(company.home):
        return Rest(f"Its cycles begin only on its home, {company.home}.")
    recent = dispatches.latest(hive, company, _LOOKED_AT, BRANCHING)
    # What came of a handoff is recorded, whatever has been stopped or changed since.
    if called := [d for d in recent if d.status == "pending" and d.called_at]:
        return engines.named("aeon").send(company, called[-1], survey, horizon)
    # A replay was approved by itself. A cycle ends with its launch.
    pending = [d for d in recent if d.status == "pending"]
    pending = [d for d in pending if d.occasion != "cycle" or d.launch_id == company.launch_id]
    if not (company.launched or pending):
        return Rest("It is not launched. Tick `launched`, or run `hivevault company launch`.")
    if reason := controls.why_not_launched(company, survey):
        return Wait(reason)
    if survey.is_stopped:
        return holds.STOPPED
    if pending:
        return engines.of(company).send(company, pending[-1], survey, horizon)
    if not (company.home and company.launch_id):
        return Write.of(partial(controls.launch, company, survey), "It is to be launched here.")
    cycles = [d for d in recent if d.occasion == "cycle" and d.launch_id == company.launch_id]
    return _cycle(company, cycles, survey, horizon)


def _cycle(company: Company, cycles: list[Dispatch], survey: Survey, horizon: float) -> Step:
    if progress.is_reached(company, survey):
        return Rest("It has reached its target. Raise `target` for it to go on.")
    now = progress.of(company, survey)
    # Nothing can be seen of what another system does, so nothing is concluded from it.
    in_vain = list(takewhile(lambda c: c.progress >= now and c.verdict != "unobserved", cycles))
    pause = durations.seconds(company.cadence) * _BACK_OFF ** max(len(in_vain) - 1, 0)
    due = durations.moment(cycles[0].fired_at) + pause if cycles else 0
    if len(in_vain) < MOST_IN_VAIN and due > min(time.time(), horizon):
        rest = Rest(f"Its next cycle is due at {clock.spoken(due)}.", until=due)
        return engines.of(company).between(company, rest, survey, horizon)
    if len(in_vain) >= MOST_IN_VAIN and in_vain[0].status == "failed":
        return matters.ask_once(company, _after_failures(company, in_vain), survey)
    if step := engines.of(company).busy(company, survey, horizon):
        return step
    if len(in_vain) >= MOST_IN_VAIN:
        return matters.ask_once(company, matters.stalled(company, len(in_vain)), survey)
    # Cycles of the same second have no sure order, so follow the one that none has followed.
    keys = (f"{company.launch_id} after {before}" for before in [*(c.id for c in cycles), []])
    known = {cycle.id for cycle in cycles}
    key = next(each for each in keys if dispatches.id_of(company, each) not in known)

    def begin() -> None:
        own = {"status": "pending", "engine": company.engine, "launch_id": company.launch_id}
        dispatches.record(
            company, "cycle", key, dispatches.snapshot_of(company, survey), survey, **own
        )

    return Write(begin, "Its next cycle is to begin.")


def _after_failures(company: Company, cycles: list[Dispatch]) -> matters.Matter:
    ask = matters.stalled(company, len(cycles)).ask
    cause = f"{cycles[0].link} failed: {quoted(cycles[0].reason)}"
    return matters.Matter(replace(ask, text=f"{cause}\n\n{ask.text}"))
