"""Writes a receipt: a note for people that carries its own signed statement."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from hivevault import __version__, wording
from hivevault.evaluation import envelope
from hivevault.evaluation.deliverables import Deliverable, prose_digest
from hivevault.evaluation.judging import CheckResult, Judgement
from hivevault.host import processes
from hivevault.host.clock import timestamp
from hivevault.host.keys import Keys
from hivevault.records.agent import Agent
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.brief import Brief
from hivevault.runs.execution import MAX_ANSWER, MAX_EXCERPT, Work
from hivevault.vault import markdown
from hivevault.vault.inert import JOINER, inert, inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.links import wikilink
from hivevault.vault.scanning import digest_of

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:hivevault:receipt:v1"
SEAL_CALLOUT = "> [!abstract]- Signed statement"
_MOST_FILES_LISTED = 50


@dataclass(frozen=True)
class Terms:
    """The task as it stood when the run began."""

    task: Task
    body: str
    agent: Agent
    run: Run
    brief: Brief
    folder: str
    """The task's folder under Deliverables/."""


@dataclass(frozen=True)
class Receipt:
    path: str
    properties: dict[str, Any]
    body: str
    is_delivered: bool


def issue(terms: Terms, work: Work, judgement: Judgement, sandbox: str, keys: Keys) -> Receipt:
    run = terms.run
    is_last = judgement.verdict == "accepted" or not judgement.agent_can_mend
    is_delivered = is_last or run.attempt >= terms.task.max_attempts
    properties = {
        "verdict": judgement.verdict,
        "task": run_note.link_to(terms.task),
        "task_id": run.task_id,
        "run": wikilink(run.title),
        "agent": run_note.link_to(terms.agent),
        "machine": run.machine,
        "number": run.number,
        "attempt": run.attempt,
        "checked": timestamp(),
    }
    prose = _prose(terms, work, judgement, sandbox, is_delivered)
    brief = f"{terms.task.title}\n\n{terms.body}".strip()
    predicate = {
        "hivevault": __version__,
        "properties": {n: v for n, v in properties.items() if n not in ("task", "run", "agent")},
        "prose_sha256": prose_digest(prose),
        "verdict": judgement.verdict,
        "reason": judgement.reason,
        "agent_can_mend": judgement.agent_can_mend,
        "task": {"id": run.task_id, "title": terms.task.title},
        "run": {"id": run.id, "started": run.started, "sandbox": sandbox},
        "agent": {
            "name": terms.agent.title,
            "runtime": terms.agent.runtime,
            **asdict(work.process),
        },
        "brief": {"text": wording.clipped(brief, MAX_ANSWER), "sha256": _digest(brief)},
        "prompt_sha256": _digest(terms.brief.text),
        "contract": terms.task.contract,
        "contract_sha256": _digest(json.dumps(terms.task.contract, sort_keys=True)),
        "answer": work.report.answer,
        "folder": terms.folder if is_delivered else None,
        "deliverables": [asdict(file) for file in judgement.files],
        "checks": [_check_entry(check) for check in judgement.checks],
    }
    subjects = [("answer", _digest(work.report.answer))]
    subjects += [(file.name, file.sha256) for file in judgement.files]
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in subjects],
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }
    seal = f"{SEAL_CALLOUT}\n> ```json\n> {envelope.seal(statement, keys)}\n> ```\n"
    path = f"{Kind.RECEIPT}/{run.started[:7]}/{run.title} receipt.md"
    return Receipt(path, properties, f"{prose}\n\n{seal}", is_delivered)


def _digest(text: str) -> str:
    return digest_of(text.encode())


def _check_entry(check: CheckResult) -> dict[str, Any]:
    digests = {
        "command_sha256": _digest(check.command),
        "output_sha256": _digest(check.result.output),
    }
    return {"command": check.command, **asdict(check.result), **digests}


def _prose(terms: Terms, work: Work, judgement: Judgement, sandbox: str, is_delivered: bool) -> str:
    confined = "**without a sandbox**" if sandbox == "none" else f"in a {sandbox} sandbox"
    attempt = f"attempt {terms.run.attempt} of {terms.task.max_attempts}"
    took = wording.duration(work.process.seconds)
    parts = [
        run_note.headline(judgement.verdict, judgement.reason),
        f"{inert_line(terms.agent.title)} worked for {took} {confined}, {attempt}.",
    ]
    if files := judgement.files:
        folder = terms.folder if is_delivered else None
        lines = [_file_line(file, folder) for file in files[:_MOST_FILES_LISTED]]
        lines += [f"- and {len(files) - len(lines):,} more"] if len(files) > len(lines) else []
        parts += ["## Deliverables", "\n".join(lines)]
        parts += [] if is_delivered else ["They went back to the agent for another attempt."]
    if judgement.checks:
        parts += ["## Checks", *(_check_callout(check, terms.task) for check in judgement.checks)]
    if answer := wording.clipped(work.report.answer, MAX_EXCERPT):
        said = markdown.callout("quote", inert_line(terms.agent.title), _unlinked(inert(answer)))
        parts += ["## What the agent said", said]
    return "\n\n".join(parts)


def _unlinked(text: str) -> str:
    """A link's target is not signed, since Obsidian rewrites it. An agent's words must be."""
    return text.replace("[[", f"[{JOINER}[")


def _file_line(file: Deliverable, folder: str | None) -> str:
    label = inert_line(markdown.code(file.name))
    if folder:
        place = file.shown or file.file
        label = wikilink(f"{folder}/{place}", place)
    notes = [wording.size(file.size)] + (["a secret was taken out"] if file.redacted else [])
    return f"- {label} ({', '.join(notes)})"


def _check_callout(check: CheckResult, task: Task) -> str:
    result, command = check.result, markdown.code(wording.one_line(check.command))
    output = _unlinked(result.output)
    if result.succeeded:
        return run_note.quoted_output(f"{command} passed", output, kind="success")
    how = processes.describe(result.ending, result.exit_code, task.timeout_seconds)
    return run_note.quoted_output(f"{command} {how}", output, kind="failure", folded=False)
