"""Writes a receipt: a note for people that carries its own signed statement."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from hivevault import __version__, wording
from hivevault.evaluation import envelope
from hivevault.evaluation.deliverables import prose_digest
from hivevault.evaluation.judgement import Judgement
from hivevault.evaluation.receipt_text import prose_of
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.sealed import PREDICATE_TYPE, SEAL_CALLOUT, STATEMENT_TYPE, Predicate
from hivevault.evaluation.trials import CheckResult
from hivevault.host.clock import timestamp
from hivevault.host.keys import Keys
from hivevault.records.proposal import Proposal
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs.execution import MAX_ANSWER
from hivevault.vault.layout import Kind
from hivevault.vault.links import titled, wikilink
from hivevault.vault.names import name_with_id
from hivevault.vault.scanning import digest_of


@dataclass(frozen=True)
class Terms:
    """The task as it stood when the run began."""

    task: Task
    body: str
    rules: Rules
    loop: Mapping[str, Any] | None
    project: Mapping[str, Any] | None
    run: Run
    prompt: str
    folder: str
    """The task's folder under Deliverables/."""


@dataclass(frozen=True)
class Receipt:
    path: str
    properties: dict[str, Any]
    body: str


def issue(terms: Terms, judgement: Judgement, seen: Mapping[str, Any], keys: Keys) -> Receipt:
    """`seen` has `answer`, `agent`, `sandbox`, `code` and `is_delivered`."""
    run, rules, review = terms.run, terms.rules, judgement.review
    brief = f"{terms.task.title}\n\n{terms.body}".strip()
    baseline = judgement.before.checks if judgement.before else []
    sent = {"parcel": review.parcel} if review and review.parcel else {}
    predicate = {
        **_outcome(judgement),
        "level": rules.level,
        "override": False,
        "proposal": None,
        "task": {"id": run.task_id, "title": terms.task.title},
        "run": _run_entry(run, seen["sandbox"]) | sent,
        "attempts": [run.attempt, rules.max_attempts],
        "agent": seen["agent"],
        "brief": {"text": wording.clipped(brief, MAX_ANSWER), "sha256": _digest(brief)},
        "prompt_sha256": _digest(terms.prompt),
        "contract": terms.task.contract,
        "contract_sha256": _digest(json.dumps(terms.task.contract, sort_keys=True)),
        "loop": terms.loop,
        "project": terms.project,
        "answer": seen["answer"],
        "folder": terms.folder if seen["is_delivered"] else None,
        "deliverables": [asdict(file) for file in judgement.files],
        "code": seen["code"],
        "checks": [_check_entry(check, rules) for check in judgement.after.results],
        "baseline": [{**_check_entry(check, rules), "output": ""} for check in baseline],
        "protected_diff": judgement.protected_diff,
    }
    return _sealed_by_run(predicate, terms, keys)


def countersign(
    signed: Predicate, terms: Terms, judgement: Judgement, sandbox: str, keys: Keys
) -> Receipt:
    """A review's outcome, on exactly the output and checks that another machine has `signed`."""
    reviewed = {**signed["run"], "machine": signed["properties"]["machine"]}
    run = _run_entry(terms.run, sandbox) | {"reviews": reviewed}
    return _sealed_by_run({**signed, **_outcome(judgement), "run": run}, terms, keys)


def _outcome(judgement: Judgement) -> dict[str, Any]:
    return {
        "verdict": judgement.verdict,
        "reason": judgement.reason,
        "agent_can_mend": judgement.agent_can_mend,
        "gates": [asdict(gate) for gate in judgement.gates],
        "review": judgement.review.reply if judgement.review else None,
    }


def _run_entry(run: Run, sandbox: str) -> dict[str, Any]:
    return {"id": run.id, "role": run.role, "started": run.started, "sandbox": sandbox}


def _sealed_by_run(predicate: Predicate, terms: Terms, keys: Keys) -> Receipt:
    run = terms.run
    agent = titled(run.agent) if run.agent else None
    links = {"task": terms.task.link, "run": wikilink(run.title), "agent": agent}
    own = {"machine": run.machine, "number": run.number, "attempt": run.attempt}
    return sealed(f"{run.title} receipt", predicate, links, own, keys)


def endorse(
    earlier: Predicate, proposal: Proposal, task: Task, own: dict[str, Any], keys: Keys
) -> Receipt:
    """A person's decision on exactly the output that `earlier` describes."""
    if proposal.asks == "override":
        reason = f"A person accepted it although it did not pass. {earlier['reason']}"
        changes = {"override": True, "reason": reason}
    else:
        approved = {"verdict": "accepted", "finding": "A person approved it."}
        gates = [
            gate | approved if gate["kind"] == "approval" else gate for gate in earlier["gates"]
        ]
        changes = {
            "verdict": "accepted",
            "reason": "Every gate passed, and a person approved it.",
            "gates": gates,
        }
    predicate = {**earlier, **changes, "proposal": proposal.id}
    links = {"task": task.link, "proposal": wikilink(proposal.title)}
    return sealed(f"{name_with_id(task.title, proposal.id)} receipt", predicate, links, own, keys)


def sealed(
    title: str, predicate: Predicate, links: dict[str, Any], own: dict[str, Any], keys: Keys
) -> Receipt:
    signed = {"verdict": predicate["verdict"], "override": predicate["override"] or None}
    signed |= {"task_id": predicate["task"]["id"], **own, "checked": timestamp()}
    prose = prose_of(predicate, links)
    predicate |= {
        "hivevault": __version__,
        "properties": signed,
        "prose_sha256": prose_digest(prose),
    }
    subjects = [{"name": "answer", "digest": {"sha256": _digest(predicate["answer"])}}]
    subjects += [
        {"name": f["name"], "digest": {"sha256": f["sha256"]}} for f in predicate["deliverables"]
    ]
    if code := predicate["code"]:
        digests = {"gitCommit": code["commit"], "sha256": code["diff_sha256"]}
        subjects.append({"name": code["branch"], "digest": digests})
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": subjects,
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }
    seal = f"{SEAL_CALLOUT}\n> ```json\n> {envelope.seal(statement, keys)}\n> ```\n"
    path = f"{Kind.RECEIPT}/{signed['checked'][:7]}/{title}.md"
    return Receipt(path, {"verdict": signed["verdict"], **links, **signed}, f"{prose}\n\n{seal}")


def _digest(text: str) -> str:
    return digest_of(text.encode(errors="replace"))


def _check_entry(check: CheckResult, rules: Rules) -> dict[str, Any]:
    return {
        "purpose": check.purpose,
        "command": check.command,
        **asdict(check.result),
        "failure": check.failure(rules.timeout_seconds),
        "tests": check.tests and check.tests.totals(),
        "command_sha256": _digest(check.command),
        "output_sha256": _digest(check.result.output),
    }
