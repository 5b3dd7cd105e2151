"""Reaches a verdict on an agent's work from what hivevault itself can see."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.evaluation import deliverables
from hivevault.evaluation.deliverables import Deliverable
from hivevault.host import processes, trees
from hivevault.records.task import Task, Verdict
from hivevault.runs.execution import Excerpt, Execution, Work
from hivevault.runs.folders import sha256_of
from hivevault.vault.markdown import code

_NOT_FOUND = 127
_SHELL_COMPLAINT = 2


@dataclass(frozen=True)
class CheckResult:
    command: str
    result: Excerpt


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    files: Sequence[Deliverable] = ()
    checks: Sequence[CheckResult] = ()
    agent_can_mend: bool = True


def judge(task: Task, work: Work, execution: Execution) -> Judgement:
    folder = execution.folder
    try:
        folder.submit()
        if shortfall := _unfinished(task, work):
            return Judgement("rejected", shortfall)
        files = deliverables.collect(
            task.deliverables, folder.submitted, folder.outbox, execution.redactor
        )
    except trees.TooLarge as error:
        return Judgement("rejected", f"The workspace has {error}.")
    except deliverables.Oversized as error:
        return Judgement("rejected", f"{error}.")
    except deliverables.Missing as error:
        return Judgement("needs-evidence", execution.redactor.text(f"{error}."))
    checks, fault = _run_checks(task, files, execution)
    if fault:
        return Judgement("evaluation-error", fault, files, checks, agent_can_mend=False)
    if failed := [check for check in checks if not check.result.succeeded]:
        others = f", and {len(failed) - 1} more failed" if failed[1:] else ""
        return Judgement("rejected", f"{describe(failed[0], task)}{others}.", files, checks)
    if task.review:
        reason = "The task asks for a review by a second agent, which this version cannot run."
        return Judgement("needs-evidence", reason, files, checks, agent_can_mend=False)
    return Judgement("accepted", _what_passed(files, checks), files, checks)


def describe(check: CheckResult, task: Task) -> str:
    how = processes.describe(check.result.ending, check.result.exit_code, task.timeout_seconds)
    return f"The check {code(wording.one_line(check.command))} {how}"


def _unfinished(task: Task, work: Work) -> str | None:
    process, failure = work.process, work.report.failure
    if failure and process.ending == "exited":
        return f"The agent failed: {wording.one_line(failure.detail).rstrip('.')}."
    if not process.succeeded:
        how = processes.describe(process.ending, process.exit_code, task.timeout_seconds)
        last_words = process.output.rpartition("\n")[2] if process.ending == "exited" else ""
        return f"The agent {how}{': ' if last_words else ''}{wording.one_line(last_words)}."
    if not work.report.answer and not task.contract:
        return "The agent gave no answer, and the task has no deliverables or checks."
    return None


def _run_checks(
    task: Task, files: Sequence[Deliverable], execution: Execution
) -> tuple[list[CheckResult], str | None]:
    """The results, and why the checks themselves broke down if they did."""
    results: list[CheckResult] = []
    if not task.checks:
        return results, None
    with execution.folder.fresh_copy() as workspace:
        for command in task.checks:
            named = f"The check {code(wording.one_line(command))}"
            try:
                results.append(CheckResult(command, execution.check(command, task.timeout_seconds)))
            except Refusal as error:
                return results, f"{named} could not run. {error}"
            if fault := _own_fault(results[-1], execution):
                return results, f"{named} could not run: {fault}."
            if changed := _first_changed(files, workspace):
                return results, f"{named} changed {changed}, so it did not test what was delivered."
    return results, None


def _own_fault(check: CheckResult, execution: Execution) -> str | None:
    """A failure that no work could have prevented."""
    program = check.command.split()[0]
    is_bare_name = re.fullmatch(r"[\w.+[-]+", program)
    if check.result.exit_code == _NOT_FOUND and is_bare_name and not shutil.which(program):
        is_named = re.search(rf"{re.escape(program)}: (command )?not found", check.result.output)
        return f"{code(program)} is neither installed nor known to /bin/sh" if is_named else None
    if check.result.exit_code == _SHELL_COMPLAINT and "syntax error" in check.result.output.lower():
        parsed = execution.check(f"set -n\n{check.command}", 10)
        return None if parsed.succeeded else "it is not valid for /bin/sh"
    return None


def _first_changed(files: Sequence[Deliverable], workspace: Path) -> str | None:
    for file in files:
        path = workspace / file.name
        try:
            is_plain = Path(os.path.realpath(path)) == path and path.is_file()
            if is_plain and path.stat().st_size == file.size and sha256_of(path) == file.sha256:
                continue
        except OSError:
            pass
        return file.name
    return None


def _what_passed(files: Sequence[Deliverable], checks: Sequence[CheckResult]) -> str:
    if not files and not checks:
        return "The agent finished and answered. The task has nothing more to check."
    found = [f"{wording.counted(len(files), 'file')} delivered"] if files else []
    found += [f"{wording.counted(len(checks), 'check')} passed"] if checks else []
    return f"{wording.listed(found)}."
