"""One attempt at a task, from the workspace to a signed result that is ready to land."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from hivevault.board.undertaking import Result, Undertaking
from hivevault.errors import Refusal
from hivevault.evaluation import answers, receipt
from hivevault.evaluation.courier import Courier
from hivevault.evaluation.deliverables import MAX_FILE_BYTES
from hivevault.evaluation.gates import Gate
from hivevault.evaluation.judgement import Judgement
from hivevault.evaluation.judging import Judge
from hivevault.evaluation.recap import recap
from hivevault.evaluation.receipt import Terms
from hivevault.evaluation.sealed import Predicate
from hivevault.evaluation.verifying import stored_forms
from hivevault.host import trees
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.run import RunStatus, brief_marks
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.brief import Brief
from hivevault.runs.checkout import Checkout, CodePlan
from hivevault.runs.execution import Place
from hivevault.runs.folders import sha256_of
from hivevault.runs.turn import Turn
from hivevault.runs.workspace import Unusable, Workspace
from hivevault.vault.inert import inert_line
from hivevault.vault.links import wikilink
from hivevault.vault.names import new_id, title_of
from hivevault.vault.scanning import digest_of

_STEERED = "You added to the task while it ran, so the agent takes another turn."


@dataclass(frozen=True)
class Plan:
    worker: Turn | None
    """None where what exists is only checked or merged."""
    workers: Sequence[Agent]
    """All who work or have worked on the task. Their secrets may be in its files."""
    brief: Brief
    reviewer: Turn | None
    code: CodePlan | None
    carried: Path | None
    overlay: Mapping[str, Path | None]
    earlier: Predicate
    courier: Courier | None = None
    """Set where the review is on another machine than the work."""
    delivered: Path | None = None
    """Where the deliverables of work that was sent for review are."""
    is_from_elsewhere: bool = False
    """Whether another machine made the commit in `earlier`."""

    @property
    def agent(self) -> Agent | None:
        return self.worker.agent if self.worker else None

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in (self.worker, self.reviewer) if turn]


@dataclass(frozen=True)
class Heard:
    """The task as it was last put to the agent."""

    task: Task
    body: str
    brief: Brief


class Attempt(Undertaking):
    def __init__(self, hive: Hive, sandbox: Sandbox, terms: Terms, plan: Plan) -> None:
        super().__init__(hive, sandbox, terms.run, terms.task.title, plan.turns)
        self.terms = terms
        self.plan = plan
        self.heard = Heard(terms.task, terms.body, plan.brief)
        self._keys = hive.machine.keys
        self._workspace = (
            Checkout(self._execution, plan.brief, plan.code)
            if plan.code
            else Workspace(self._execution, plan.brief)
        )

    @property
    def announcement(self) -> str:
        number, most = self.run.attempt, self.terms.rules.max_attempts
        return self.who + (f", attempt {number} of {most}" if number > 1 else "")

    def _prepare(self) -> None:
        for worker in self.plan.workers:
            self._execution.guard_secrets_of(worker)
        self._workspace.prepare()

    def _result(self) -> Result:
        self._prepare()
        judge = Judge(self.terms.rules, self._workspace, self.plan.reviewer or self.plan.courier)
        if failed := judge.before_work():
            if self.plan.agent:
                raise Refusal(failed.finding)
            judge.judgement.gates.append(failed)
        self._workspace.open(self.plan.carried)
        self._lay_over(self.folder.workspace)
        if self.plan.worker is None:
            return self._without_worker(judge)
        return self._worked(self.plan.worker, judge)

    def _without_worker(self, judge: Judge) -> Result:
        return self._judged(judge.judge(None, self._answer, self._standing_faults()))

    def _worked(self, turn: Turn, judge: Judge) -> Result:
        place = Place(self.folder.workspace, self.folder.home)
        self._workspace.set_up(place, turn.timeout)
        self._work = work = self._execution.agent(turn, place)
        self.phase = "checking"
        for message in self._execution.messages:
            self._workspace.add_inputs(message.inputs)
            judge.added += message.sections
        if reason := work.hold_up or (
            turn.mailbox.has_unread and not work.has_crashed and _STEERED
        ):
            return self._set_aside("suspended", reason)
        if work.process.succeeded and (question := answers.question_in(work.report.answer)):
            options = [inert_line(option) for option in question.options] or None
            return self._set_aside("blocked", question.text, options=options)
        if work.process.succeeded and self.folder.question.exists():
            return self._set_aside("blocked", self.folder.question.read_text("utf-8"))
        judgement = judge.judge(work, work.report.answer)
        if turn.mailbox.has_unread and not judgement.failed:
            closing = run_note.closing("suspended", _STEERED, work, **self._commits())
            return Result(*closing, self._review_note(judgement))
        self.terms = replace(self.terms, body=self.heard.body)
        return self._judged(judgement)

    @property
    def _answer(self) -> str:
        return self._work.report.answer if self._work else str(self.plan.earlier.get("answer", ""))

    def _lay_over(self, target: Path) -> None:
        for path, file in self.plan.overlay.items():
            if file and file.stat().st_size > MAX_FILE_BYTES:
                raise Refusal(f"{path} is over the limit for a deliverable. Make it smaller.")
            trees.put(target, path, file.read_bytes() if file else None)

    def _set_aside(self, status: RunStatus, reason: str, **own: Any) -> Result:
        """Unjudged, for a later run to go on from."""
        try:
            self._workspace.submit()
        except Unusable as error:
            raise Refusal(str(error)) from None
        return Result(*run_note.closing(status, reason, self._work, **own, **self._commits()))

    def _where_it_stands(self) -> dict[str, Any]:
        commits = self._commits() if self._stopped_as != "cancelled" and self.plan.worker else {}
        return commits if commits.get("commit") else {}

    def _judged(self, judgement: Judgement) -> Result:
        terms, workspace = self.terms, self._workspace
        will_retry = bool(self.plan.agent and judgement.failed and judgement.agent_can_mend)
        will_retry &= terms.run.attempt < terms.rules.max_attempts
        seen = {
            "answer": self._answer,
            "agent": self._agent_entry(),
            "sandbox": self._execution.sandbox.name,
            "is_delivered": not will_retry,
            "code": None,
        }
        own, summary = self._commits() | brief_marks(terms.body), ""
        if isinstance(workspace, Checkout) and judgement.is_submitted:
            seen["code"], summary = (
                self._code_entry(workspace),
                recap(workspace.changes, judgement.protection),
            )
            if workspace.changes and not will_retry:
                workspace.offer()
                own["branch"] = workspace.plan.branch
        own["review_due"] = self._is_review_due(judgement) or None
        own["sent_for_review"] = bool(judgement.review and judgement.review.parcel) or None
        issued = receipt.issue(terms, judgement, seen, self._keys)
        own |= {"verdict": judgement.verdict, "receipt": wikilink(title_of(issued.path))}
        closing = run_note.closing("finished", judgement.reason, self._work, summary, **own)
        delivered = () if will_retry else judgement.files
        files = {p: d for file in delivered for p, d in stored_forms(asdict(file)).items()}
        notes = [*self._review_note(judgement), asdict(issued)]
        return Result(*closing, notes, terms.folder, files, will_retry)

    def _is_review_due(self, judgement: Judgement) -> bool:
        """Work that the remote did not take is offered to it once more, by a check."""
        if (review := judgement.review) is None:
            return False
        is_held_up = bool(review.work and review.work.hold_up)
        return is_held_up or bool(review.parcel) or (review.is_unsent and bool(self.plan.agent))

    def _commits(self) -> dict[str, Any]:
        if not isinstance(self._workspace, Checkout):
            return {}
        return {n: getattr(self._workspace, n) for n in ("target", "roots", "base", "commit")}

    def _standing_faults(self) -> list[Gate]:
        """A failed run or a false claim stands until a person changes the work."""
        earlier, code = self.plan.earlier, self.plan.earlier.get("code")
        checked = {file["name"]: file["sha256"] for file in earlier.get("deliverables", ())}
        files = {name: file and sha256_of(file) for name, file in self.plan.overlay.items()}
        is_same_code = not code or code["commit"] == self._commits().get("commit")
        if not is_same_code or any(checked.get(name) != digest for name, digest in files.items()):
            return []
        gates = (Gate(**gate) for gate in earlier.get("gates", ()))
        return [gate for gate in gates if gate.kind in ("answer", "claim") and not gate.passed]

    def _agent_entry(self) -> dict[str, Any]:
        if self.plan.agent and self._work:
            agent = self.plan.agent
            return {"name": agent.title, "runtime": agent.runtime, **asdict(self._work.process)}
        nobody = {"name": "Nobody", "exit_code": 0, "output": ""}
        return dict(self.plan.earlier.get("agent", nobody))

    def _code_entry(self, checkout: Checkout) -> dict[str, Any]:
        return {
            "project": checkout.plan.store.stem,
            "is_local": checkout.plan.checkout is not None,
            "target": checkout.target,
            "branch": checkout.plan.branch,
            "base": checkout.base,
            "commit": checkout.commit,
            "diff_sha256": digest_of(checkout.store.diff(checkout.base, checkout.commit)),
            "dependencies": list(checkout.plan.builds_on),
            "roots": checkout.roots,
        }

    def _review_note(self, judgement: Judgement) -> list[dict[str, Any]]:
        """A review is a run too, with its own cost."""
        review, reviewer, run = judgement.review, self.plan.reviewer, self.terms.run
        if not (review and review.work and reviewer):
            return []
        run_id = new_id("r")
        shared = {
            n: run.note.properties.get(n) for n in ("task_id", "machine", "number", "attempt")
        }
        ended, text = (
            run_note.closing("suspended", review.work.hold_up, review.work)
            if review.work.hold_up
            else run_note.closing(
                "finished", review.gate.finding, review.work, verdict=review.gate.verdict
            )
        )
        own = {
            "id": run_id,
            "role": "review",
            "task": self.terms.task.link,
            "agent": reviewer.agent.mention,
            "account": reviewer.meter.account.name,
            "started": review.started,
        }
        path = run_note.path_of(f"Review of {self.terms.task.title}", run_id, review.started)
        return [{"path": path, "properties": ended | own | shared, "body": text}]
