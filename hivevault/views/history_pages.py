"""Puts finished tasks, commits and changelogs together, and cuts a page from them."""

from hivevault import wording
from hivevault.evaluation.verifying import Verifier
from hivevault.host.redaction import without_likely_secrets
from hivevault.records.hive import Hive
from hivevault.records.project import Project
from hivevault.sync.git import GitError
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.views import history_repository
from hivevault.views.history_entries import PAGE_SIZE, Entry, Page, Query
from hivevault.views.history_tasks import FinishedTasks

FOLDERS = (Kind.TASK, Kind.PROJECT, Kind.RUN, Kind.RECEIPT, Kind.MACHINE)
_CHANGES_SHOWN = 5


class History:
    """The answer to one query. Raises Refusal if it names no project."""

    def __init__(self, hive: Hive, query: Query) -> None:
        self._query = query
        notes = hive.vault.index.of_kind(Kind.PROJECT)
        named = Project.of(hive.vault.find(query.project, Kind.PROJECT)) if query.project else None
        self.projects = [named] if named else [Project.of(note) for note in sorted(notes)]
        self.tasks = FinishedTasks(named, query)
        self._stamps: list[str | None] | None = None
        self._activity: list[Entry] = []
        self._gaps: list[str] = []

    def update_repositories(self, hive: Hive) -> bool:
        """Says whether any has moved."""
        checkouts = [(project, project.checkout_on(hive)) for project in self.projects]
        stamps = [history_repository.stamp_of(p, at) if at else None for p, at in checkouts]
        if stamps == self._stamps:
            return False
        found, self._gaps = [], []
        for project, checkout in checkouts:
            if checkout is None:
                self._gaps.append(f"{project.title} has no checkout on {hive.machine.name}.")
                continue
            try:
                found += history_repository.activity(hive, project, checkout)
            except GitError as error:
                self._gaps.append(f"The repository of {project.title} cannot be read. {error}")
        words = fold(self._query.search).split()
        self._activity = _newest([e for e in found if _holds(e, words)], self._query)
        self._stamps = stamps
        return True

    def page(self, verifier: Verifier) -> Page:
        entries = _newest(self.tasks.entries + self._activity, self._query)
        end, words = self._query.page * PAGE_SIZE, fold(self._query.search).split()
        shown = [_presentable(entry, words) for entry in entries[end - PAGE_SIZE : end]]
        shown = [entry._replace(is_unverified=_lacks_proof(entry, verifier)) for entry in shown]
        return Page(shown, len(entries) > end, self._gaps)


def page_of(hive: Hive, query: Query) -> Page:
    hive.vault.refresh(*FOLDERS)
    history = History(hive, query)
    history.tasks.update(hive)
    history.update_repositories(hive)
    return history.page(Verifier(hive))


def _newest(entries: list[Entry], query: Query) -> list[Entry]:
    """Those of the same second keep the order that git or the changelog gave them."""
    return sorted(entries, key=lambda entry: -entry.at)[: query.reach]


def _lacks_proof(entry: Entry, verifier: Verifier) -> bool:
    """A plain to-do needs none. What became of the output later does not change the past."""
    task = entry.task
    if not (task and (task.contract or task.verdict == "accepted" or entry.is_overridden)):
        return False
    return not (entry.receipt and verifier.alone(entry.receipt).counts)


def _holds(entry: Entry, words: list[str]) -> bool:
    if not words:
        return True
    text = fold("\n".join([entry.title, entry.author or "", *entry.changes]))
    return all(
        word in text or (len(word) >= 7 and (entry.commit or "").startswith(word)) for word in words
    )


def _presentable(entry: Entry, words: list[str]) -> Entry:
    """Short, and with the changes that were searched for first."""
    if entry.task:
        return entry
    changes = sorted(entry.changes, key=lambda line: -sum(word in fold(line) for word in words))
    shown = [_short(line) for line in changes[:_CHANGES_SHOWN]]
    shown += [f"and {len(changes) - len(shown):,} more"] if changes[_CHANGES_SHOWN:] else []
    author = entry.author and _short(entry.author)
    return entry._replace(title=_short(entry.title), author=author, changes=tuple(shown))


def _short(text: str) -> str:
    # Redacted while it is long, so that no cut leaves half a secret.
    return wording.one_line(without_likely_secrets(text))
