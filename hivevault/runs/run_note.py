"""The note that records a run."""

from typing import Any, NamedTuple

from hivevault import wording
from hivevault.host.clock import timestamp
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.run import Run, RunStatus
from hivevault.records.task import Task
from hivevault.runs.brief import Brief
from hivevault.runs.execution import Work
from hivevault.vault import markdown
from hivevault.vault.inert import inert, inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.links import wikilink
from hivevault.vault.names import name_with_id, new_id

_CALLOUTS = {"accepted": "success", "rejected": "failure", "failed": "failure"}


class Closing(NamedTuple):
    """What is added to a run's note when it ends."""

    properties: dict[str, Any]
    text: str


def begin(
    hive: Hive, task: Task, task_id: str, agent: Agent, own: dict[str, Any], brief: Brief
) -> Run:
    run_id, started = new_id("r"), timestamp()
    earlier = [run.note for run in hive.runs_of(task_id)] + hive.receipts_of(task_id)
    properties = {
        "id": run_id,
        "status": "running",
        "task": link_to(task),
        "task_id": task_id,
        "agent": link_to(agent),
        "machine": hive.machine.name,
        "number": 1 + max((note.properties.get("number", 0) for note in earlier), default=0),
        **own,
        "started": started,
    }
    path = f"{Kind.RUN}/{started[:7]}/{name_with_id(task.title, run_id)}.md"
    names = inert_line(wording.listed(brief.unresolved))
    warning = markdown.callout("warning", f"The brief links to {names}, which the vault lacks")
    return Run.of(hive.vault.create(path, properties, f"{warning}\n\n" if names else ""))


def link_to(record: Task | Agent) -> str | None:
    """By full path, as the vault may have other notes of that name. Some names cannot be linked."""
    if set(record.path) & set("#|^[]\n"):
        return None
    return wikilink(record.path, record.title)


def closing(status: RunStatus, reason: str, work: Work | None = None, **properties: Any) -> Closing:
    outcome = properties.get("verdict", status)
    parts = [headline(outcome, reason)]
    if "receipt" in properties:
        parts.append(f"The checks and the signature are in {properties['receipt']}.")
    if work:
        cost = work.report.cost
        properties |= {"cost": cost and round(cost, 6), "tokens": work.report.tokens}
        parts += _account_of(work)
    ended = {"status": status, "finished": timestamp(), "reason": inert_line(reason, 500)}
    return Closing(ended | properties, "\n\n".join(parts) + "\n")


def headline(outcome: str, reason: str) -> str:
    title = outcome.replace("-", " ").capitalize()
    return markdown.callout(_CALLOUTS.get(outcome, "warning"), title, inert_line(reason, 500))


def quoted_output(title: str, output: str, *, kind: str = "note", folded: bool = True) -> str:
    text = inert(markdown.fenced(output)) if output else ""
    return markdown.callout(kind, inert_line(title), text, folded=folded and bool(output))


def _account_of(work: Work) -> list[str]:
    parts = []
    if work.report.answer:
        parts.append(markdown.callout("quote", "The agent's answer", inert(work.report.answer)))
    if commands := work.report.commands:
        title = f"The agent ran {wording.counted(len(commands), 'command')}"
        parts.append(quoted_output(title, "\n".join(commands)))
    if work.process.output:
        parts.append(quoted_output("Standard error", work.process.output))
    return parts
