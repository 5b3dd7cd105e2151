"""Leaves a run to the machine that has what it needs: the agent, the checkout, commits, files."""

from collections.abc import Iterable, Sequence

from hivevault import wording
from hivevault.board.steps import Wait
from hivevault.board.survey import Survey
from hivevault.records.agent import Agent
from hivevault.records.member import Member, lacks_notes, members
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import fold


def pinned_elsewhere(task: Task, survey: Survey) -> Wait | None:
    if not (task.machine and survey.is_elsewhere(task.machine)):
        return None
    reason = f"It runs only on {task.machine}, and this is {survey.hive.machine.name}."
    known = members(survey.hive)
    if any(_is_pinned_to(task, member) for member in known):
        return left_to_another(reason)
    names = wording.listed(sorted({survey.hive.machine.name, *(m.name for m in known)}), "or")
    return Wait(
        f"{reason} No machine of this vault has that name. Set its `machine` to {names}, or run "
        "`hivevault join` on that machine."
    )


def lacking(reason: str, task: Task, agents: Iterable[Agent], survey: Survey) -> Wait:
    """For a run that cannot be here for `reason`. It takes one of `agents`, if there are any."""
    if not survey.fleet.others:
        return Wait(reason)
    if able := able_machines(task, agents, survey):
        return left_to_another(f"It is left to {named(able)}, which can run it. Here: {reason}")
    if task.machine:
        return Wait(f"{reason} Its `machine` lets no other run it.")
    return Wait(f"{reason} No other machine can run it either.")


def lack_of_notes(task: Task, text: str, survey: Survey) -> Wait | None:
    """Where `text`, or the task, links to a file that only another machine may have."""
    hive = survey.hive
    if not (survey.fleet.others and lacks_notes(hive)):
        return None
    # One that is pinned here runs without, as it would with a link that leads nowhere.
    targets = [link[2:-2] for link in task.attachments]
    targets += [] if task.machine else markdown.link_targets(text)
    paths = hive.vault.files.resolve(targets, task.path)
    if not (missing := [t for t, path in zip(targets, paths, strict=True) if path is None]):
        return None
    reason = (
        f"It links to {wording.listed(missing, most=3)}, which this machine lacks, as only {HIVE}/ "
        f"is synced. Move that into {HIVE}/, or tick `whole_vault` in {Kind.SETTINGS}."
    )
    able = able_machines(task, candidates(task, survey), survey)
    if keepers := [member for member in able if member.has_unshared_notes]:
        return left_to_another(f"It is left to {named(keepers)}. {reason}")
    return Wait(reason)


def able_machines(task: Task, agents: Iterable[Agent], survey: Survey) -> list[Member]:
    """The others whose notes say that they have its project, and one of `agents` if any."""
    project, titles = survey.linked(task, "project"), {agent.title for agent in agents}
    return [
        member
        for member in survey.fleet.others
        if (not task.machine or _is_pinned_to(task, member))
        and (not project or project.title in member.projects)
        and not (titles and titles.isdisjoint(member.agents))
    ]


def candidates(task: Task, survey: Survey) -> list[Agent]:
    """The agents that could be given the work."""
    note = task.assignee and survey.inspector.resolve(task.assignee, Kind.AGENT, task.note)
    return [Agent.of(note)] if note else survey.roster.workers


def left_to_another(reason: str) -> Wait:
    return Wait(reason, False, is_for_another_machine=True)


def if_gone(machine: Member) -> str:
    return f"If {machine.name} is gone for good, untick `syncs` in {machine.path}."


def named(machines: Sequence[Member]) -> str:
    return wording.listed([machine.name for machine in machines], "or")


def _is_pinned_to(task: Task, member: Member) -> bool:
    return name_in((task.machine or "")[2:-2]) == fold(member.name)
