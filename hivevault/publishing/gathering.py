"""Collects a repository's local work as branches, and sorts out those that may not go."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.publishing.absorption import Absorption
from hivevault.publishing.capture import Capture
from hivevault.publishing.changes import changes_in, objections
from hivevault.publishing.history import History
from hivevault.publishing.report import Branch, Captured, LeftOut
from hivevault.publishing.screening import Screen
from hivevault.publishing.source import Source
from hivevault.publishing.task_work import TASK_PREFIX, TaskWork
from hivevault.records.hive import Hive
from hivevault.sync import worktrees
from hivevault.sync.git import Git
from hivevault.sync.worktrees import HEADS, Worktree
from hivevault.vault.names import slug

_LOCK_SECONDS = 0.3


@dataclass
class Gathering:
    """One pass over the worktrees and branches."""

    hive: Hive
    source: Source
    branch: str
    screen: Screen
    scratch: Path
    is_dry: bool
    absorption: Absorption
    tips: dict[str, str] = field(default_factory=dict)
    captured: list[Captured] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    """On what was passed over with nothing to publish, by its name."""

    def gather(self, history: History) -> None:
        """Raises Refusal if the main line is not fit to be built on."""
        self.tips = tips_of(history.git)
        tasks = TaskWork(self.hive, history, self.branch, self.tips)
        if objection := tasks.objection_to(self.tips.get(self.branch, "")):
            raise Refusal(f"{self.branch} cannot be published. {objection}")
        _refuse_a_hook_of_an_agent(history.git, tasks)
        everywhere = worktrees.of(history.git)
        roots = {worktree.git.root for worktree in everywhere}
        for worktree in everywhere:
            if self._is_free(worktree):
                try:
                    self._capture(worktree, history, tasks, roots)
                except Refusal as refusal:
                    self._leave(worktree.git.root, str(refusal))

    def candidates(self, history: History, tasks: TaskWork) -> Iterator[Branch | LeftOut]:
        """Every other branch that has something to publish."""
        self.screen.search(history, outgoing := history.outgoing_from(self.tips.values()))
        main = history.outgoing(self.tips.get(self.branch, ""))
        main_line = [tip for tip in (self.tips.get(self.branch), history.sent) if tip]
        for name, tip in self.tips.items():
            if tip not in outgoing or tip in main:
                continue
            commit, hold = tip, None
            if name.startswith(TASK_PREFIX):
                commit = tasks.submitted_on(name, tip)
                work = tasks.works.get(commit)
                hold = (work.objection or work.hold) if work else None
                if not hold and (commit != tip or not work):
                    advice = "To publish them, give them a branch of your own."
                    yield LeftOut(name, f"Its last commits are not accepted work. {advice}")
                    if not work:
                        continue
            why = hold or tasks.objection_to(commit)
            if not why and (had := self.absorption.commit_with(commit, main_line)):
                self.notes[name] = (
                    f"Skipped {name}: {self.branch} got its whole change by {had[:10]}. "
                    "You can delete the branch."
                )
            elif why := why or self.screen.objection_to(history, commit):
                yield LeftOut(name, why)
            else:
                yield Branch(name, commit)

    def _is_free(self, worktree: Worktree) -> bool:
        """If not, its branch stays out too, since somebody is still at work on it."""
        root = worktree.git.root
        if not (worktree.is_there and self.source.has(root)):
            self.notes[str(root)] = f"The worktree {root} is gone. See `git worktree prune`."
            return False
        try:
            refuse_if_busy(worktree)
        except Refusal as refusal:
            held = worktree.held_branch
            self._leave(root, str(refusal))
            if held == self.branch and not worktree.branch:
                raise Refusal(f"{held} cannot be published from {root}. {refusal}") from None
            if held and held != self.branch and self.tips.pop(held, None):
                self._leave(held, f"Its worktree is busy. {refusal}")
            return False
        return True

    def _capture(
        self, worktree: Worktree, history: History, tasks: TaskWork, roots: set[Path]
    ) -> None:
        root, name = worktree.git.root, worktree.branch
        capture = Capture(worktree, self.scratch, self.hive.machine.name, is_dry=self.is_dry)
        changes = [
            c for c in changes_in(capture.draft) if root / c.path not in roots or c.committed
        ]
        tip = capture.head
        if not changes and (name or _is_on_a_ref(worktree.git, tip)):
            return
        # Before any hook runs, since a hook may run what an agent wrote there.
        if name and name.startswith(TASK_PREFIX):
            raise Refusal("It is on a task's branch. Move your changes to a branch of your own.")
        if objection := tasks.objection_to(tip):
            raise Refusal(objection)
        withheld = objections(changes, capture.draft, self.screen, history)
        for path, why in withheld.items():
            self._leave(root / path, why)
        files = [change.path for change in changes if change.path not in withheld]
        tip = capture.commit(changes, withheld) if files else tip
        if not name:
            if _is_on_a_ref(worktree.git, tip):
                return
            name = f"captured/{slug(root.name)}-{tip[:7]}"
            if not self.is_dry:
                worktree.git.run("update-ref", HEADS + name, tip, "")
        self.tips[name] = tip
        if tip != capture.head or not worktree.branch:
            self.captured.append(Captured(str(root), name, tip, files))

    def _leave(self, what: Path | str, why: str) -> None:
        self.left_out.append(LeftOut(str(what), why))


def _is_on_a_ref(git: Git, commit: str) -> bool:
    return bool(git.run("for-each-ref", "--count=1", "--contains", commit))


def _refuse_a_hook_of_an_agent(git: Git, tasks: TaskWork) -> None:
    """The push's hook may be, or may run, a file of the checkout."""
    if not tasks.works:
        return
    hook = git.root / git.run("rev-parse", "--git-path", "hooks/pre-push", with_hooks=True)
    if hook.exists() and (
        objection := tasks.objection_to(git.run("rev-parse", "--revs-only", "HEAD"))
    ):
        raise Refusal(
            f"The pre-push hook would run outside the sandbox in {git.root}. {objection} "
            "Check out another branch there."
        )


def tips_of(git: Git) -> dict[str, str]:
    """Of two branches that conflict, the one that was finished first comes first."""
    form = "--format=%(refname:lstrip=2) %(objectname)"
    listing = git.run("for-each-ref", "--sort=committerdate", form, HEADS)
    return dict(line.partition(" ")[::2] for line in listing.split("\n") if line)


def refuse_if_busy(worktree: Worktree) -> None:
    if worktree.is_locked:
        raise Refusal("The worktree is locked. See `git worktree unlock`.")
    worktree.git.refuse_if_unfinished()
    # An editor's own `git status` holds it for a moment.
    lock, deadline = worktree.git.git_dir / "index.lock", time.monotonic() + _LOCK_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise Refusal(f"Git is locked by {lock}. If no git program is running, delete it.")
        time.sleep(0.02)
