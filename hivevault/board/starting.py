"""Records that an attempt begins."""

from hivevault.board import briefing
from hivevault.board.attempt import Attempt
from hivevault.board.deciding import Start
from hivevault.board.survey import Survey
from hivevault.evaluation.receipt import Terms
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.run import body_digest
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.vault.layout import Kind
from hivevault.vault.names import name_with_id, new_id

_UNDER_WAY = {"status": "working", "verdict": None, "receipt": None, "waiting_on": None}


def begin(task: Task, start: Start, survey: Survey, sandbox: Sandbox) -> Attempt:
    """The run's note comes first: after a crash, a `working` task always has its run."""
    hive = survey.hive
    task_id = task.id or new_id("t")
    body = hive.vault.body(task.note)
    brief = briefing.compose(task, body, start, survey)
    folder = _deliverables_folder(task, task_id, survey)
    own: dict[str, object] = {
        "attempt": start.attempt,
        "interruptions": start.interruptions or None,
    }
    own |= {"brief": body_digest(body), "was_waiting_on": task.waiting_on}
    run = run_note.begin(hive, task, task_id, start.agent, own, brief)
    try:
        hive.vault.edit(task.note, task.sparing({**_UNDER_WAY, "id": task_id}))
    except Exception:
        hive.vault.writer.remove(run.path)
        hive.vault.refresh(run.path)
        raise
    # A workspace may hold what only its agent was given.
    is_same_agent = start.after is not None and start.after.agent == run.agent
    terms = Terms(task, body, start.agent, run, brief, folder)
    return Attempt(hive, sandbox, terms, start.after if is_same_agent else None)


def _deliverables_folder(task: Task, task_id: str, survey: Survey) -> str:
    """A task keeps its folder when it is renamed."""
    for receipt in reversed(survey.hive.receipts_of(task_id)):
        predicate = survey.verifier.alone(receipt).predicate
        if predicate and predicate["folder"] and predicate["deliverables"]:
            return str(survey.verifier.folder_of(predicate).relative_to(survey.hive.root))
    return f"{Kind.DELIVERABLE}/{name_with_id(task.title, task_id)}"
