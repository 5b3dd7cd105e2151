"""A run's commits and files exist only on its machine. Work that needs them waits for that one."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hivevault import wording
from hivevault.board import code_planning, placing
from hivevault.board.outside_attempt import handed_in
from hivevault.board.steps import Start, Wait
from hivevault.board.survey import Survey
from hivevault.records.project import Project
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs.checkout import Commit
from hivevault.sync.code_store import CodeStore
from hivevault.sync.git import Git


class _Lack(NamedTuple):
    machine: str
    what: str
    remedy: str


def wait_for_holder(task: Task, start: Start, survey: Survey) -> Wait | None:
    """None if this machine has all that `start` needs, or what it lacks is nowhere else."""
    if not survey.fleet.others:
        return None
    others = {member.name: member for member in survey.fleet.others}
    lacks = [lack for lack in _lacks(task, start, survey) if lack.machine in others]
    if not lacks:
        return None
    needs = wording.listed([f"{lack.what}, which {lack.machine} has" for lack in lacks], most=3)
    holders = {others[lack.machine] for lack in lacks}
    agents = placing.candidates(task, survey) if start.role == "work" else []
    holder = others[lacks[0].machine]
    if len(holders) == 1 and holder in placing.able_machines(task, agents, survey):
        reason = f"It is left to {holder.name}: it needs {needs}. {placing.if_gone(holder)}"
        return placing.left_to_another(reason)
    reason = f"It needs {needs}, and no machine that can run it has all that. {lacks[0].remedy}"
    return Wait(reason, is_for_another_machine=True)


def is_out_of_reach(task: Task, run: Run, survey: Survey) -> bool:
    """Whether it is another machine's, and this one cannot get its commit."""
    is_elsewhere = run.machine != survey.hive.machine.name
    commit = Commit(run.commit or "", run.branch or "")
    return bool(is_elsewhere and run.commit) and not _can_get(task, commit, run.target, survey)


def maker_of(task: Task, commit: str, survey: Survey) -> str:
    """The machine that last had one of the task's commits."""
    runs = reversed(survey.hive.runs_of(task.id))
    return next((run.machine for run in runs if run.commit == commit), survey.hive.machine.name)


def run_to_check(task: Task, survey: Survey) -> Run | None:
    """For code that has no receipt yet. Code with one is taken from its branch."""
    last = next((run for run in reversed(survey.hive.runs_of(task.id)) if run.commit), None)
    return last if last and last.status in ("blocked", "suspended") else None


def _lacks(task: Task, start: Start, survey: Survey) -> Iterator[_Lack]:
    if handed := start.role == "check" and handed_in(survey.hive, task.id):
        yield _Lack(handed.machine, "the files that were handed in", "Move it to ready to redo it.")
    elif task.project:
        yield from _lacking_commits(task, start, survey)
    elif start.role == "check" and _needs_workspace(task, survey):
        for last in survey.hive.runs_of(task.id, ["work"])[-1:]:
            yield _Lack(last.machine, "the files of its last run", "Move it to ready to redo it.")
    # Its worker goes on from its files. Another agent could leave the work no reviewer.
    if (run := start.after) and run.review_due and not start.changes_asked:
        able = placing.able_machines(task, placing.candidates(task, survey), survey)
        if any(member.name == run.machine for member in able):
            yield _Lack(run.machine, "the work that was reviewed", "")


def _needs_workspace(task: Task, survey: Survey) -> bool:
    rules = survey.rules(task)
    runs_commands = bool(rules.checks or rules.hidden_checks or rules.score)
    return runs_commands or bool(rules.evidence) or rules.level == "high-assurance"


def _lacking_commits(task: Task, start: Start, survey: Survey) -> Iterator[_Lack]:
    finding = survey.finding(task) if start.role != "work" or start.changes_asked else None
    code = finding.signed("code") if finding else None
    run = run_to_check(task, survey) if start.role == "check" else None
    run = start.after if start.changes_asked else run
    if run and run.commit:
        if is_out_of_reach(task, run, survey):
            yield _of_commit(run.machine, Commit(run.commit, run.branch or ""))
    elif code:
        commit = Commit(code["commit"], code["branch"])
        # A merge that was approved as a push is not made in a checkout, nor the reverse.
        is_alike = start.role != "merge" or code["is_local"] == bool(_checkout(task, survey))
        maker = maker_of(task, commit.sha, survey)
        if maker != survey.hive.machine.name and not (
            is_alike and _can_get(task, commit, code["target"], survey)
        ):
            yield _of_commit(maker, commit)
    else:
        yield from _lacking_dependencies(task, survey)


def _lacking_dependencies(task: Task, survey: Survey) -> Iterator[_Lack]:
    for dependency, code in code_planning.code_of_dependencies(task, survey):
        commit = Commit(code["commit"], code["branch"])
        maker = maker_of(dependency, commit.sha, survey)
        if maker == survey.hive.machine.name or _can_get(task, commit, code["target"], survey):
            continue
        merges = survey.hive.runs_of(dependency.id, ["merge"])
        is_pushed = not code["is_local"] and (
            code["commit"] == code["base"] or any(run.verdict == "accepted" for run in merges)
        )
        if not is_pushed or _checkout(task, survey):
            yield _of_commit(maker, commit, f" of {dependency.title}")


def _of_commit(machine: str, commit: Commit, whose: str = "") -> _Lack:
    remedy = f"Merge {commit.branch or 'it'} on {machine}, and pull it into the checkout here."
    return _Lack(machine, f"the commit {commit.sha[:10]}{whose}", remedy)


def _checkout(task: Task, survey: Survey) -> Path | None:
    note = survey.linked(task, "project")
    return Project.of(note).checkout_on(survey.hive) if note else None


def _can_get(task: Task, commit: Commit, target: str | None, survey: Survey) -> bool:
    """From where a run would look: this machine's store, or a branch of its checkout."""
    if (note := survey.linked(task, "project")) is None:
        return False
    store = code_planning.store_of(Project.of(note), survey.hive)
    if store.exists() and CodeStore(store).has(commit.sha):
        return True
    checkout = _checkout(task, survey)
    return checkout is not None and any(
        Git(checkout).succeeds("merge-base", "--is-ancestor", "--", commit.sha, f"refs/heads/{b}")
        for b in filter(None, (commit.branch, target))
    )
