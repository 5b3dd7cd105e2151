"""Gathers the evidence on some tasks into a proof pack."""

from collections.abc import Iterator
from pathlib import Path

from hivevault.board import cards
from hivevault.board.survey import FOLDERS, Survey
from hivevault.evaluation import proof_pack
from hivevault.evaluation.gates import NOT_CHECKED
from hivevault.evaluation.proof_pack import Entry
from hivevault.evaluation.sealed import Predicate
from hivevault.evaluation.verifying import Finding
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.sync.code_store import CodeStore
from hivevault.vault.layout import Kind
from hivevault.vault.names import name_with_id


def export(hive: Hive, names: list[str], target: Path) -> list[Entry]:
    """Of the named tasks, or of all that are done."""
    hive.vault.refresh(*FOLDERS)
    notes = [cards.card_named(hive, name).note for name in names]
    notes = notes or sorted(hive.vault.index.with_status(Kind.TASK, "done"))
    survey = Survey(hive)
    entries = [entry_of(Task.of(note), survey) for note in {n.path: n for n in notes}.values()]
    proof_pack.write(target, entries, hive.machine)
    return entries


def entry_of(task: Task, survey: Survey) -> Entry:
    folder = f"tasks/{name_with_id(task.title, task.id or 'no id')}"
    if problems := survey.inspector.problems(task.note):
        return Entry(task.title, folder, None, [f"Its note has a problem: {problems[0].cause}."])
    finding = survey.finding(task)
    signed = survey.verifier.whole(finding) if finding else {}
    if finding is None or not signed or any(f.what == "receipt" for f in finding.faults):
        gaps = (
            [fault.text.partition(" If you do")[0] for fault in finding.faults] if finding else []
        )
        return Entry(task.title, folder, None, gaps or ["It has no receipt."])
    files: dict[str, bytes | Path] = {proof_pack.RECEIPT: survey.hive.root / finding.receipt.path}
    gaps = list(_gaps(task, finding, signed))
    for entry in signed["deliverables"]:
        file = survey.verifier.folder_of(signed) / entry["file"] if signed["folder"] else None
        if file and survey.verifier.digest(file) == entry["sha256"]:
            files[f"{proof_pack.OUTPUTS}/{entry['file']}"] = file
        else:
            gaps.append(
                f"{entry['name']} is left out: the vault does not have it as it was checked."
            )
    if (code := signed["code"]) and code["commit"] != code["base"]:
        store = survey.hive.local / "projects" / f"{code['project']}.git"
        if store.exists() and CodeStore(store).has(code["commit"]):
            files[proof_pack.PATCH] = CodeStore(store).diff(code["base"], code["commit"])
        else:
            gaps.append("Its code is left out: this machine does not have the commit.")
    verdict = "overridden" if signed["override"] else signed["verdict"]
    return Entry(task.title, folder, verdict, gaps, files)


def _gaps(task: Task, finding: Finding, signed: Predicate) -> Iterator[str]:
    yield from (fault.text for fault in finding.faults)
    if signed["override"]:
        yield "It did not pass. A person accepted it anyway."
    elif signed["verdict"] != "accepted":
        yield f"It was not accepted: {signed['reason']}"
    if not task.is_finished:
        yield f"The task is not done but {task.status}."
    if not signed["checks"]:
        yield "No command checked it."
    if any(check["purpose"] == "hidden" for check in signed["checks"]):
        yield "Its receipt shows its hidden checks, which are no longer hidden from this reader."
    if not signed["review"]:
        yield "No second agent reviewed it."
    if signed["run"]["sandbox"] == "none":
        yield "It ran without a sandbox."
    yield from (g["finding"] for g in signed["gates"] if g["finding"].startswith(NOT_CHECKED))
