"""A vault together with the machine that it is opened on."""

from collections.abc import Container
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hivevault.errors import Refusal
from hivevault.host.locks import Locks
from hivevault.host.machine import Machine
from hivevault.records.settings import FORMAT, Settings
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import id_from
from hivevault.vault.note import Note
from hivevault.vault.store import Vault

if TYPE_CHECKING:
    from hivevault.records.run import Run

ID_LETTERS = {
    Kind.TASK: "t",
    Kind.CHAT: "c",
    Kind.AUTOMATION: "a",
    Kind.EVENT: "e",
    Kind.COMPANY: "y",
    Kind.BLUEPRINT: "b",
}
_OWNERS = frozenset([*ID_LETTERS, Kind.SUBAGENT])
_MADE = (Kind.TASK, Kind.SUBAGENT)
_NO_SETTINGS = Note(Kind.SETTINGS, Kind.SETTINGS, "", {}, (), 0, 0, 0)


class Hive:
    def __init__(self, root: Path, machine: Machine, *, is_stale: bool = False) -> None:
        if machine.home.is_relative_to(root / HIVE):
            raise Refusal("HIVEVAULT_HOME holds this machine's keys. Set it outside the vault.")
        self.root = root
        self.machine = machine
        self.local = machine.folder_for(root)
        self.attended_runs = Locks(self.local / "attended")
        """By run id, from a run's reservation until it is settled."""
        self.hosted_jobs = Locks(self.local / "hosting")
        """By id, the subagents that run without a daemon."""
        self.vault = Vault(root, self.index_file_for(root, machine), is_stale=is_stale)
        self.vault.refresh(Kind.SETTINGS)
        self.settings()

    @staticmethod
    def index_file_for(root: Path, machine: Machine) -> Path:
        return machine.folder_for(root) / "index.sqlite"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.attended_runs.keep_only(())
        self.hosted_jobs.keep_only(())
        self.vault.close()

    def settings(self) -> Settings:
        """A setting that cannot be read has its default. Refuses a vault from a later version."""
        settings = Settings.of(self.vault.index.note(Kind.SETTINGS.value) or _NO_SETTINGS)
        if settings.format > FORMAT:
            raise Refusal(
                f"This vault has format {settings.format}, and this hivevault knows only "
                f"{FORMAT}. Upgrade hivevault."
            )
        return settings

    def runs_of(
        self, task_id: str | None, roles: Container[str] = ("work", "check")
    ) -> "list[Run]":
        """Oldest first. The roles that decide a task's life, unless others are named."""
        from hivevault.records.run import Run

        notes = self.vault.index.owned_by(Kind.RUN, task_id) if task_id else []
        runs = [run for n in notes if not n.problems and (run := Run.of(n)).role in roles]
        runs = [run for run in runs if run.status != "overtaken"]
        return sorted(runs, key=lambda run: (run.number, run.status != "running", run.id))

    def owners_of(self, task_id: str) -> list[Note]:
        """The notes with that id, among those that can be claimed or have runs."""
        return self.vault.index.with_id_among(_OWNERS, task_id)

    def brief_of(self, note: Note) -> str:
        """A task's body, without what agents have said in it."""
        from hivevault.records import comments

        return comments.without(self.vault.body(note))

    def is_a_copy(self, note: Note) -> bool:
        """Whether it has its id from a note that its tasks name, or that has a shorter name."""
        alike = self.vault.index.with_id(note.kind, note.properties.get("id", ""))
        if len(alike) < 2:
            return False
        made = self.vault.index.last_made_by(note.properties["id"], ["done", "ready", "working"], 1)
        known = [name_in(task.properties.get("fired_by", "")[2:-2]) for task in made]
        return note != min(alike, key=lambda n: (name_in(n.path) not in known, len(n.path), n.path))

    def with_own_id(self, note: Note) -> Note:
        """Machines that race to give it one write the same."""
        given = self.unused_id(ID_LETTERS[note.kind], f"{note.path} {note.digest}")
        return self.vault.edit(note, {"id": given})

    def origins_of(self, note: Note) -> list[Note]:
        """The goals that it is a part of, the nearest first, and then any automation or chat."""
        found = [note]
        while origin_id := found[-1].kind in _MADE and found[-1].properties.get("origin_id"):
            origin = min(self.owners_of(origin_id), key=lambda n: len(n.path), default=None)
            if origin is None or origin in found:
                break
            found.append(origin)
        return found[1:]

    def goals_above(self, note: Note) -> list[Note]:
        return [origin for origin in self.origins_of(note) if origin.kind is Kind.TASK]

    def unused_id(self, letter: str, text: str) -> str:
        """Made from `text`, so that machines that do the same thing write the same one."""
        ids = (id_from(letter, f"{text} {number}") for number in count())
        return next(
            i for i in ids if not (self.owners_of(i) or self.vault.index.owned_by(Kind.RUN, i))
        )

    def receipts_of(self, task_id: str | None) -> list[Note]:
        """Oldest first, as their properties claim. Nothing in them is verified yet."""
        notes = self.vault.index.owned_by(Kind.RECEIPT, task_id) if task_id else []
        return sorted(notes, key=lambda note: (note.properties.get("number", 0), note.path))
