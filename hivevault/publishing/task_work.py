"""Which commits are the work of tasks, and which of those may be published."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hivevault.board import asks
from hivevault.evaluation.verifying import Finding, Verifier
from hivevault.governance import proposals
from hivevault.publishing.history import History, line_from
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault.layout import Kind

TASK_PREFIX = "hivevault/"
_NO_RECEIPT = "No receipt that verifies says that it was accepted."
_AGENTS_ADDRESS = "hivevault@localhost "


class Work(NamedTuple):
    name: str
    base: str
    objection: str | None = _NO_RECEIPT
    """Why it may not be published, by any way."""
    hold: str | None = None
    """Why its own branch is not merged, although another may bring it along."""
    is_overridden: bool = False


class TaskWork:
    def __init__(self, hive: Hive, history: History, branch: str, tips: Mapping[str, str]) -> None:
        """`tips` has every local branch, and `branch` is the one that is published."""
        self._hive, self._history, self._branch = hive, history, branch
        self._main = tips.get(branch, "")
        hive.vault.refresh(
            Kind.TASK, Kind.RUN, Kind.RECEIPT, Kind.PROPOSAL, Kind.MACHINE, Kind.LOOP
        )
        self._verifier = Verifier(hive)
        self._findings = {finding.signed("code")["commit"]: finding for finding in self._signed()}
        # Runs are not signed, so they can only withhold. They also know a branch that was renamed.
        recorded = dict(self._of_runs())
        branches = {name: tip for name, tip in tips.items() if name.startswith(TASK_PREFIX)}
        self._commits = history.outgoing_from([*self._findings, *recorded, *branches.values()])
        self.works = {commit: work for commit, work in recorded.items() if commit in self._commits}
        self.works |= {c: self._judged(f) for c, f in self._findings.items() if c in self._commits}
        self._own = {
            commit: line_from(commit, self._commits, history.outgoing(work.base))
            for commit, work in self.works.items()
        }
        accounted_for = {*line_from(self._main, history.outgoing(self._main)), *self.works}
        self._submitted = {f.signed("code")["branch"]: c for c, f in self._findings.items()}
        for name, tip in branches.items():
            own = line_from(tip, self._commits, accounted_for)
            if own and self.submitted_on(name, tip) == tip:
                self.works[tip], self._own[tip] = Work(name, ""), own

    def submitted_on(self, branch: str, tip: str) -> str:
        """The task's own commit, which is `tip` unless somebody has added to its branch."""
        commit = self._submitted.get(branch, tip)
        return commit if commit == tip or self._history.contains(tip, commit) else tip

    def objection_to(self, tip: str) -> str | None:
        """An earlier attempt's commits are covered only where the accepted one comes with them."""
        if not self.works:
            return None
        outgoing = self._history.outgoing(tip)
        cleared = [commit for commit, work in self.works.items() if not work.objection]
        covered = {own for commit in cleared if commit in outgoing for own in self._own[commit]}
        copies = {
            c.authorship for c in outgoing.values() if c.authorship.startswith(_AGENTS_ADDRESS)
        }
        copies -= {self._commits[own].authorship for commit in cleared for own in self._own[commit]}
        for commit, work in self.works.items():
            for own in self._own[commit] if work.objection else ():
                is_there = own in outgoing or self._commits[own].authorship in copies
                if is_there and own not in covered:
                    return f"It holds the work of {work.name} ({own[:10]}). {work.objection}"
        return None

    def awaiting_merge(self) -> Iterator[tuple[Proposal, str, str]]:
        """Each undecided merge of accepted work into the branch, with its branch and commit."""
        pending = self._hive.vault.index.with_status(Kind.PROPOSAL, "pending")
        task_ids = {note.properties.get("task_id") for note in pending}
        for commit, finding in self._findings.items():
            if finding.signed("task")["id"] in task_ids:
                work = self._judged(finding)
                for proposal in () if work.objection or work.hold else self._merges(finding):
                    if proposal.status == "pending":
                        yield proposal, finding.signed("code")["branch"], commit

    def _signed(self) -> Iterator[Finding]:
        """Oldest first, so that the last word on a commit holds."""
        notes = self._hive.vault.index.of_kind(Kind.RECEIPT)
        for note in sorted(notes, key=lambda note: (note.properties.get("number", 0), note.path)):
            code = (finding := self._verifier.alone(note)).signed("code")
            if code and code["commit"] != code["base"]:
                yield finding

    def _of_runs(self) -> Iterator[tuple[str, Work]]:
        for note in self._hive.vault.index.of_kind(Kind.RUN):
            base, commit = (str(note.properties.get(name)) for name in ("base", "commit"))
            if commit != base and re.fullmatch(r"[0-9a-f]{80,128}", base + commit):
                yield commit, Work(note.properties.get("branch") or note.title, base)

    def _judged(self, finding: Finding) -> Work:
        code, task_id = finding.signed("code"), finding.signed("task")["id"]
        tasks = [Task.of(note) for note in self._hive.vault.index.with_id(Kind.TASK, task_id)]
        latest = (self._verifier.latest(task) for task in tasks)
        present = [found for found in latest if found and found.receipt == finding.receipt]
        hold = None
        if not (present and any(task.status in ("done", "archived") for task in tasks)):
            hold = "It was accepted, but its task is no longer done with this commit."
        elif code["target"] != self._branch:
            hold = f"It is meant for {code['target']}. Decide its merge proposal."
        elif not all(map(self._is_on_the_main_line, code["roots"])):
            hold = f"{self._branch} has lost commits that it would bring back. Have it redone."
        objection = self._objection(
            finding, min(present, key=lambda f: len(f.faults), default=finding)
        )
        return Work(code["branch"], code["base"], objection, hold, bool(finding.signed("override")))

    def _is_on_the_main_line(self, commit: str) -> bool:
        tips = filter(None, (self._main, self._history.sent))
        return any(self._history.contains(tip, commit) for tip in tips)

    def _objection(self, finding: Finding, as_it_stands: Finding) -> str | None:
        merges = self._merges(finding)
        if finding.counts and any(proposal.status == "applied" for proposal in merges):
            return None
        if as_it_stands.faults:
            return f"Its receipt does not verify. {as_it_stands.faults[0].text}"
        if not finding.says_done:
            return f"It was not accepted: its verdict is {finding.signed('verdict')}."
        if any(
            p.status == "rejected" or (p.status, p.decision) == ("pending", "reject")
            for p in merges
        ):
            return "You rejected its merge."
        if finding.signed("override"):
            return "It was overridden, not accepted. Approve its merge first."
        return None

    def _merges(self, finding: Finding) -> list[Proposal]:
        ask = proposals.Ask("merge", "", asks.merge_action(finding.signed("code")), "")
        found = proposals.of_task(self._hive, finding.signed("task")["id"])
        return [proposal for proposal in found if proposal.fingerprint == ask.fingerprint]
