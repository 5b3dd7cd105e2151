"""The next step for a subagent: run it at once, or say why it cannot be."""

import time
from functools import partial

from hivevault.agency.subagents import LONGEST, failure_of
from hivevault.board import background, briefing, holds, starting
from hivevault.board.admitting import lack_of_funds
from hivevault.board.code_planning import code_plan
from hivevault.board.consulting import Consultation
from hivevault.board.material import Material
from hivevault.board.routing import Choice, best_among, route
from hivevault.board.steps import Broken, Launch, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result
from hivevault.evaluation import answers
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.subagent import Subagent
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.brief import Brief, Section
from hivevault.runs.casting import cast
from hivevault.runs.folders import RunFolder
from hivevault.vault import durations
from hivevault.vault.inert import inert_line
from hivevault.vault.links import name_of, wikilink
from hivevault.vault.names import fold, name_with_id, new_id
from hivevault.vault.note import Note

# For the run that asked to give back what it has reserved and not spent.
_PATIENCE = 10.0


def decide(note: Note, survey: Survey) -> Step:
    if note.problems:
        return Broken(note.problems)
    hive, job, now = survey.hive, Subagent.of(note), time.time()
    if job.status != "open" or survey.is_elsewhere(job.machine):
        return Rest("It has ended, or is another machine's.")
    if hive.hosted_jobs.is_anothers(job.id):
        return Rest("An MCP server runs it.", until=now + 1)
    for run in hive.runs_of(job.id, ["subagent"])[-1:]:
        return (
            Rest("It is at work.") if run.status == "running" else _end(hive, job, failure_of(run))
        )
    age = now - durations.moment(job.asked)
    if not job.is_wanted(hive) or age > durations.seconds(LONGEST):
        return _end(hive, job, "It had not begun when its caller stopped waiting.")
    if survey.is_stopped:
        return _end(hive, job, holds.STOPPED.reason)
    choice = _choice(job, survey)
    lack = (
        choice if isinstance(choice, Wait) else lack_of_funds(Task.of(note), [choice.agent], survey)
    )
    if (
        isinstance(lack, Wait)
        and lack.ends_with_a_run
        and (age < _PATIENCE or _are_at_work(survey))
    ):
        return Rest(lack.reason, until=now + 0.25)
    if lack or isinstance(choice, Wait):
        return _end(hive, job, f"No subagent could start. {lack and lack.reason}")
    begin = partial(_begin, job, choice.agent, survey)
    return Launch(
        begin, choice.agent, f"It is to be done by {choice.agent.title}.", takes_a_place=False
    )


class Errand(Consultation):
    def _result(self) -> Result:
        work, (turn,) = self._consulted(), self.turns
        if work.hold_up:
            return Result(*run_note.closing("suspended", work.hold_up, work))
        failed = answers.quick_check(
            work, turn.timeout, has_other_evidence=bool(work.report.answer)
        )
        reason = failed.finding if failed else "It answered. Nothing that it says was checked."
        verdict = "rejected" if failed else "accepted"
        return Result(*run_note.closing("finished", reason, work, verdict=verdict))


def _choice(job: Subagent, survey: Survey) -> Choice | Wait:
    """Never the agent that is going to review the caller's work."""
    task = Task.of(job.note)
    reviewers = [name_of(run.reviewer) for run in survey.hive.runs_of(job.origin_id)[-1:]]

    def fits(agent: Agent) -> bool:
        return job.runtime in (None, agent.runtime) and agent.name not in reviewers

    if task.assignee:
        choice = route(task, survey, None)
        if isinstance(choice, Choice) and not fits(choice.agent):
            return Wait(f"{choice.agent.title} is to review your work, or runs on another runtime.")
        return choice
    other = best_among(task, survey, lambda a: fits(a) and fold(a.title) != fold(job.started_by))
    return other if isinstance(other, Choice) else best_among(task, survey, fits)


def _are_at_work(survey: Survey) -> bool:
    return any("run" in job.note.properties for job in survey.subagents)


def _begin(job: Subagent, agent: Agent, survey: Survey, sandbox: Sandbox) -> Errand:
    hive, task, run_id = survey.hive, Task.of(job.note), new_id("r")
    manner = (
        f"The agent {job.started_by} asks this of you. Only your last message goes back to it, and "
        f"only its first {job.max_chars:,} characters. Files that you write are not kept."
    )
    material = Material(survey, task)
    sections = [*briefing.instructions(agent, survey), *material.skills(agent)]
    sections += [Section("You are a subagent", manner)]
    sections += [Section("The request", background.as_told(job.note, survey), why="its caller")]
    brief = Brief(sections, material.inputs, withheld=material.hidden[1])
    folder, timeout = RunFolder(hive.local, run_id, job.id), durations.seconds(task.timeout)
    turn = cast(hive, folder, agent, "subagent", job.title, brief, timeout)
    code = code_plan(task, agent, run_id, None, {}, survey)
    own = {
        "role": "subagent",
        "agent": agent.mention,
        "account": turn.meter.account.name,
        "attempt": 1,
    }
    begun = {"run": wikilink(name_with_id(job.title, run_id))}
    run = starting.record_start(task, begun, survey.payer(task), run_id, own, [turn], brief, survey)
    return Errand(hive, sandbox, run, turn, code)


def _end(hive: Hive, job: Subagent, failure: str | None) -> Write:
    def write() -> None:
        reason = failure and inert_line(failure, 1000)
        hive.vault.edit(job.note, {"status": "failed" if failure else "done", "reason": reason})

    return Write(write, failure or "It has answered.")
