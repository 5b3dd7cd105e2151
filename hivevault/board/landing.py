"""Writes a run's result into the vault. Repeating it after a crash gives the same vault."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hivevault.board import leases, membership
from hivevault.board.outlets import Draft, IntoVault, Outlet
from hivevault.board.steps import Endorse
from hivevault.board.undertaking import Result
from hivevault.evaluation import receipt
from hivevault.evaluation.deliverables import set_aside_name
from hivevault.evaluation.sealed import Predicate
from hivevault.evaluation.verifying import Verifier, stored_forms
from hivevault.governance import pauses
from hivevault.host import processes, trees
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.folders import RunFolder
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.names import fold, name_with_id, new_id, title_of


def land(hive: Hive, run: Run, result: Result) -> None:
    folder = RunFolder(hive.local, run.id, run.task_id)
    _write(hive, run, result, IntoVault(hive))
    folder.result.unlink(missing_ok=True)
    trees.remove(folder.outbox)


def draft(hive: Hive, run: Run, result: Result) -> Draft:
    """What `land` would change. Once that has arrived by git, `land` finds it done."""
    _write(hive, run, result, outlet := Draft(hive))
    return outlet


def _write(hive: Hive, run: Run, result: Result, outlet: Outlet) -> None:
    """Deliverables, then the receipt, then the run: each is there before what vouches for it."""
    folder = RunFolder(hive.local, run.id, run.task_id)
    index = hive.vault.index
    unwritten = [
        n for n in result.notes if not index.named(kind_of(n["path"]), fold(title_of(n["path"])))
    ]
    if unwritten:
        membership.publish_key(hive)
    # Git has not brought a claimed run's deliverables if the person has it ignore them.
    if (unwritten or run.claim) and result.files:
        _deliver(hive, run, result, folder.outbox, outlet)
    related = _related(run, result)
    for note in unwritten:
        with suppress(FileExistsError):
            added, body = _completed(hive, folder, note["properties"], note["body"], related)
            outlet.create(note["path"], note["properties"] | added, body)
    ended = {"role": run.role, **run.note.properties, **result.run_properties}
    added, text = _completed(hive, folder, ended, result.run_text, related)
    _close_run_note(hive, run, result.run_properties | added, text, outlet)


def endorse(hive: Hive, task: Task, step: Endorse) -> None:
    earlier = Verifier(hive).whole(step.finding)
    own = {
        "machine": hive.machine.name,
        "number": run_note.next_number(hive, earlier["task"]["id"]),
    }
    issued = receipt.endorse(earlier, step.proposal, task, own, hive.machine.keys)
    membership.publish_key(hive)
    hive.vault.create(issued.path, issued.properties, issued.body)


def runs_under_way(hive: Hive) -> list[Run]:
    """This machine's, as far as their notes know."""
    runs = (Run.of(n) for n in hive.vault.index.with_status(Kind.RUN, "running") if not n.problems)
    return [run for run in runs if run.machine == hive.machine.name]


def end_abandoned_runs(hive: Hive, is_abandoned: Callable[[Run], bool]) -> list[Run]:
    """Ends what is left of the processes of runs that nobody attends, as after a crash."""
    runs = [run for run in runs_under_way(hive) if not leases.is_in_force(hive, run)]
    runs = list(filter(is_abandoned, runs))
    if runs:
        processes.end_strays(processes.RUN_VARIABLE, {run.id for run in runs})
    return runs


def result_left_by(hive: Hive, run: Run) -> Result:
    """For a run whose process is gone: what it had finished, or else that it was interrupted."""
    folder = RunFolder(hive.local, run.id, run.task_id)
    folder.close()
    result, verifier = Result.saved_in(folder), Verifier(hive)
    if result and all(verifier.digest(folder.outbox / p) == d for p, d in result.files.items()):
        return result
    return Result.stopped("cancelled" if run.outside else "interrupted")


def _deliver(hive: Hive, run: Run, result: Result, outbox: Path, outlet: Outlet) -> None:
    verifier = Verifier(hive)
    for note in reversed(hive.receipts_of(run.task_id)):
        _clear_away(hive, verifier, verifier.alone(note).predicate, run, result, outlet)
    for place, digest in result.files.items():
        path = f"{result.folder}/{place}"
        if outlet.has(path) and verifier.digest(hive.root / path) == digest:
            continue
        for obstacle in [path, *map(str, Path(path).parents)]:
            if outlet.has(obstacle) and (obstacle == path or not (hive.root / obstacle).is_dir()):
                outlet.move(obstacle, set_aside_name(obstacle, "your version"))
        outlet.put(path, (outbox / place).read_bytes())


def _clear_away(
    hive: Hive,
    verifier: Verifier,
    earlier: Predicate | None,
    run: Run,
    result: Result,
    outlet: Outlet,
) -> None:
    """Only untouched files go, and accepted ones only for accepted work on the same task."""
    if not earlier or not earlier["folder"]:
        return
    is_same_task = run.title == name_with_id(earlier["task"]["title"], run.id)
    is_bettered = is_same_task and result.run_properties["verdict"] == "accepted"
    for entry in earlier["deliverables"]:
        for place, digest in stored_forms(entry).items():
            path = f"{result.folder}/{place}"
            is_untouched = outlet.has(path) and verifier.digest(hive.root / path) == digest
            if result.files.get(place) == digest or not is_untouched:
                continue
            if earlier["verdict"] == "accepted" and not is_bettered:
                outlet.move(path, set_aside_name(path, "accepted earlier"))
            else:
                outlet.remove(path)


def _related(run: Run, result: Result) -> dict[str, str]:
    """The title of each note of an attempt, by its role."""
    titles = {n["properties"].get("role", "receipt"): title_of(n["path"]) for n in result.notes}
    return {**dict(sorted(titles.items())), run.role: run.title}


def _completed(
    hive: Hive, folder: RunFolder, ended: dict[str, Any], text: str, related: dict[str, str]
) -> run_note.Closing:
    """For a run's note: what it spent and saw, its links, and the pause that a failure needs."""
    if "role" not in ended:
        return run_note.Closing({}, text)
    spent, seen = run_note.metered(folder, ended["role"])
    others = {f"the {role}": title for role, title in related.items() if role != ended["role"]}
    text = run_note.placed(text, ended | spent, others)
    return run_note.Closing(spent | pauses.after(hive, ended), text + seen)


def _close_run_note(
    hive: Hive, run: Run, properties: dict[str, Any], text: str, outlet: Outlet
) -> None:
    hive.vault.refresh(run.path)
    notes = [note for note in hive.vault.index.with_id(Kind.RUN, run.id) if not note.problems]
    for note in notes:
        if "finished" not in note.properties:
            outlet.edit(note, properties, text)
    if not notes:
        # The note was deleted or broken meanwhile, and attempts are counted from it.
        path = f"{run.path[:-3]} {new_id('n')[2:6]}.md"
        outlet.create(path, {**run.note.properties, **properties}, text)
