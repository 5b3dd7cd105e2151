"""Brings the local branch and the board up to date with what the remote now has."""

from contextlib import suppress

from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.publishing.gathering import refuse_if_busy, tips_of
from hivevault.publishing.history import History
from hivevault.publishing.task_work import TaskWork
from hivevault.publishing.upstream import Upstream
from hivevault.records.hive import Hive
from hivevault.sync import worktrees
from hivevault.vault.writing import Changed


def follow(history: History, upstream: Upstream) -> str | None:
    """Moves the local branch forward, or says why it stays behind."""
    git, branch = history.git, upstream.branch
    tip = tips_of(git).get(branch)
    if not tip or not upstream.tip or history.contains(tip, upstream.tip):
        return None
    try:
        if not history.contains(upstream.tip, tip):
            raise Refusal("It has commits that were not published.")
        if worktree := worktrees.holding(git, branch):
            refuse_if_busy(worktree)
        worktrees.advance(git, branch, tip, upstream.tip)
    except Refusal as refusal:
        return f"Your {branch} was not moved to {upstream}. {refusal} Pull when you are ready."
    return None


def close_merges(hive: Hive, history: History, upstream: Upstream) -> None:
    """Also those of an earlier publish that was killed after its push."""
    tasks = TaskWork(hive, history, upstream.branch, {})
    for proposal, branch, commit in list(tasks.awaiting_merge()):
        if history.contains(upstream.tip, commit):
            worktrees.withdraw(history.git, branch, commit)
            # If it is being edited just now, the next publish or an approval finds it merged.
            with suppress(Changed):
                why = f"You published it: {upstream} is at {upstream.tip[:10]}."
                proposals.close(hive, proposal, "applied", why)
