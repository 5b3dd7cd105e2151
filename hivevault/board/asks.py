"""What the board asks a person, in their words, and what each answer is bound to."""

from typing import Any

from hivevault import wording
from hivevault.board.survey import Survey
from hivevault.evaluation.receipt_text import diff_callout
from hivevault.evaluation.rules import snapshot
from hivevault.evaluation.verifying import Finding, stored_forms
from hivevault.governance.proposals import Ask
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.inert import inert_line
from hivevault.vault.links import wikilink


def question(task: Task, run: Run) -> Ask:
    asked = markdown.callout("question", f"The agent on {_named(task)} is blocked", run.reason)
    how = "Tick an option. Or, to answer in your own words: " if run.options else "To answer: "
    how += (
        "first write under *Your answer*, and then tick Approve. "
        "The agent then goes on from where it stopped. Reject leaves the task with you."
    )
    return Ask(
        "question", f"Answer {task.title}", {"run": run.id}, f"{asked}\n\n{how}", run.options
    )


def start(task: Task, survey: Survey) -> Ask:
    loop = survey.linked(task, "loop")
    judged = [run.id for run in survey.hive.runs_of(task.id) if run.status == "finished"]
    action = {
        "brief": [task.title, survey.hive.brief_of(task.note).strip(), *task.attachments],
        "contract": [task.contract, task.project],
        "after": judged[-1:],  # Each fresh start needs its own approval.
    }
    text = (
        f"The loop of {_named(task)} asks for your approval before any work. Approve, and an agent "
        "starts on the task as it now reads. Reject leaves it with you."
    )
    return Ask(
        "start", f"Start {task.title}", {**action, "task": task.id, "loop": snapshot(loop)}, text
    )


def spend(task: Task, survey: Survey) -> Ask:
    company = survey.company_of(task)
    threshold = company.approve_above if company else None
    text = (
        f"{_named(task)} would spend more than ${threshold or 0:g}, which is its company's "
        "`approve_above`. Approve, and it may, within its own caps and the company's budgets. "
        "Reject leaves it with you."
    )
    action = {"task": task.id, "brief": survey.hive.brief_of(task.note).strip(), "above": threshold}
    return Ask("spend", f"Spend on {task.title}", action, text)


def on_result(task: Task, finding: Finding, survey: Survey) -> Ask:
    """For a result that stands as it was checked, and that only a person can take further."""
    signed = survey.verifier.whole(finding)
    action = {"run": signed["run"]["id"], "prose": signed["prose_sha256"]}
    receipt = wikilink(finding.receipt.title, "its receipt")
    if [gate["kind"] for gate in signed["gates"] if gate["verdict"] != "accepted"] == ["approval"]:
        text = (
            f"{_named(task)} passed every other gate; see {receipt}. Approve, and exactly that "
            "result is accepted and the task is done. Reject leaves it with you."
        )
        return Ask("sign-off", f"Sign off {task.title}", action, text)
    parts = [
        markdown.callout(
            "failure", f"{_named(task)} did not pass", inert_line(signed["reason"], 800)
        ),
        diff_callout(signed["protected_diff"]) if signed["protected_diff"] else "",
        f"Approve, and the task is done with exactly the result in {receipt}, and releases its "
        "dependants. That is recorded as your override, not as a pass. Reject leaves it with you.",
    ]
    return Ask("override", f"Accept {task.title} anyway", action, "\n\n".join(filter(None, parts)))


def recheck(task: Task, finding: Finding, survey: Survey) -> Ask:
    verifier, signed = survey.verifier, finding.predicate or {}
    entries = signed["deliverables"] if signed.get("folder") else ()
    places = [place for entry in entries for place in stored_forms(entry)]
    files = {place: verifier.digest(verifier.folder_of(signed) / place) for place in places}
    action = {"receipt": finding.receipt.digest, "contract": task.contract, "files": files}
    causes = "\n".join(f"- {inert_line(fault.text)}" for fault in finding.faults[:10])
    warning = markdown.callout("warning", f"The receipt of {_named(task)} no longer holds", causes)
    text = (
        f"{warning}\n\n"
        "Approve, and hivevault checks the files as they now are against the contract as it now "
        "is. No agent redoes the work. Reject leaves the task with you."
    )
    return Ask("recheck", f"Check {task.title} again", action, text)


def merge(task: Task, finding: Finding, failure: str = "") -> Ask | None:
    """None where the task changed no code."""
    code = finding.signed("code")
    if not code or code["commit"] == code["base"] or not task.project:
        return None
    commit, branch, target = map(
        markdown.code, (code["commit"][:10], code["branch"], code["target"])
    )
    parts = []
    if failure:
        parts.append(markdown.callout("failure", "The last try failed", inert_line(failure, 800)))
    if finding.signed("override"):
        waived = "The checks that it failed are not run again."
        parts.append(markdown.callout("warning", "This work was overridden, not accepted", waived))
    parts.append(f"Merge {commit} of {_named(task)}, on {branch}, into {target} of {task.project}.")
    if brought := wording.listed([markdown.code(name) for name in code["dependencies"]]):
        parts.append(f"It builds on {brought}, which comes along if it is not merged yet.")
    how = "in your checkout" if code["is_local"] else "by a push to the project's `repo`"
    parts.append(
        f"Approve, and hivevault runs the checks on the merged tree and, if they pass, moves "
        f"{target} forward {how}. Reject keeps the branch as it is. The evidence is in "
        f"{wikilink(finding.receipt.title, 'the receipt')}."
    )
    return Ask("merge", f"Merge {task.title}", merge_action(code), "\n\n".join(parts))


def merge_action(code: dict[str, Any]) -> dict[str, str]:
    return {name: code[name] for name in ("commit", "target", "project")}


def _named(task: Task) -> str:
    return task.link or inert_line(task.title)
