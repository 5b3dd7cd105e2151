"""Merges an approved commit, if the checks still pass on the merged tree."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from threading import Lock

from hivevault.board.attempt import Attempt
from hivevault.board.undertaking import Result
from hivevault.errors import Refusal
from hivevault.evaluation.deliverables import Deliverable
from hivevault.evaluation.judgement import Judgement
from hivevault.evaluation.judging import Judge
from hivevault.host.processes import Stopped
from hivevault.records.task import Verdict
from hivevault.runs import run_note
from hivevault.runs.checkout import Checkout, Commit
from hivevault.sync.code_store import Conflict
from hivevault.vault.markdown import code

_MOST_TRIES = 3
# Merges into one project take turns, or each would move the branch under the other's checks.
_turns: dict[Path, Lock] = defaultdict(Lock)


class MergeAttempt(Attempt):
    def _result(self) -> Result:
        assert isinstance(self._workspace, Checkout)
        self._prepare()
        with _turns[self._workspace.plan.store]:
            return self._merge(self._workspace)

    def _merge(self, checkout: Checkout) -> Result:
        signed = self.plan.earlier["code"]
        # Another machine had another path. The commit's roots show that it is the same project.
        if signed["project"] != checkout.plan.store.stem and not self.plan.is_from_elsewhere:
            raise Refusal(
                "The project's path or repo has changed since the work. Have it checked again."
            )
        # Exactly what was approved, whatever has been added to its branch since.
        commit, target = (
            checkout.available(Commit(signed["commit"], signed["branch"])),
            checkout.target,
        )
        for _ in range(_MOST_TRIES):
            tip = checkout.origin.tip(target)
            if checkout.store.contains(tip, commit):
                return self._merged(checkout, tip, Judgement())
            if not all(checkout.store.contains(tip, root) for root in signed["roots"]):
                cause = f"{code(target)} has lost commits that the merge would bring back."
                return self._ended("rejected", f"{cause} Move the task to ready to have it redone.")
            try:
                message = f"Merge {signed['branch']}\n\n{self.terms.task.title}"
                merge = checkout.store.merged(tip, commit, message, self.folder.scratch / "merge")
            except Conflict as conflict:
                return self._ended(
                    "rejected", f"{conflict} Move the task to ready to have it redone."
                )
            checkout.base, checkout.commit = tip, merge
            judgement = self._checked(checkout)
            if judgement.failed:
                return self._ended(
                    judgement.verdict, f"On the merged tree: {judgement.reason}", judgement
                )
            if self._stop.is_set():
                raise Stopped
            if checkout.origin.tip(target) == tip:
                checkout.origin.advance(target, tip, merge)
                return self._merged(checkout, merge, judgement)
        raise Refusal(f"{target} kept moving while the checks ran.")

    def _checked(self, checkout: Checkout) -> Judgement:
        """What a person has overridden is not held against the work a second time."""
        earlier, rules = self.plan.earlier, self.terms.rules
        waived = {check["command"] for check in earlier["checks"] if check["failure"]}
        checks, hidden = (
            [c for c in some if c not in waived] for some in (rules.checks, rules.hidden_checks)
        )
        judge = Judge(replace(rules, score=None, checks=checks, hidden_checks=hidden), checkout)
        # Checks may need a deliverable that the project ignores, such as a build.
        committed = set(checkout.store.paths(earlier["code"]["commit"]))
        built = [
            Deliverable(**file) for file in earlier["deliverables"] if file["name"] not in committed
        ]
        self.folder.submitted.mkdir(exist_ok=True)
        self._lay_over(self.folder.submitted)
        judge.judgement.files = built
        return judge.judge_merge(compare_tests=not earlier["override"])

    def _merged(self, checkout: Checkout, commit: str, judgement: Judgement) -> Result:
        signed = self.plan.earlier["code"]
        checkout.origin.withdraw(signed["commit"], signed["branch"])
        reason = f"It is merged: {code(checkout.target)} is at {code(commit[:10])}."
        return self._ended("accepted", reason, judgement, commit=commit)

    def _ended(
        self, verdict: Verdict, reason: str, judgement: Judgement | None = None, **own: str
    ) -> Result:
        checks = judgement.after.results if judgement else []
        timeout = self.terms.rules.timeout_seconds
        outputs = [
            run_note.quoted_output(
                f"{code(c.command)} {c.failure(timeout) or 'passed'}", c.result.output
            )
            for c in checks
        ]
        return Result(
            *run_note.closing(
                "finished", reason, None, "\n\n".join(outputs), verdict=verdict, **own
            )
        )
