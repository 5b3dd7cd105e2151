"""This machine's own note: its key, whether it syncs, and what it can run."""

from contextlib import suppress
from typing import TYPE_CHECKING

from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.member import Member, members
from hivevault.records.project import Project
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.names import fold, safe_title
from hivevault.vault.note import Note

if TYPE_CHECKING:
    from hivevault.board.survey import Survey

_BODY = "This machine signs its receipts with the key above.\n"


def own(hive: Hive) -> Member | None:
    return next((m for m in members(hive) if m.public_key == hive.machine.keys.public), None)


def publish_key(hive: Hive) -> Note | None:
    """So that anyone with the vault can check a signature, and a stranger's has a name."""
    if member := own(hive):
        return member.note
    key, name = hive.machine.keys.public, safe_title(hive.machine.name) or "Machine"
    for title in (name, f"{name} {key[-8:]}"):
        with suppress(FileExistsError):
            return hive.vault.create(f"{Kind.MACHINE}/{title}.md", {"public_key": key}, _BODY)
    return None


def enrol(survey: "Survey", *, syncs: bool = True) -> None:
    """Run again, it writes nothing."""
    hive = survey.hive
    for member in members(hive):
        is_other = member.public_key != hive.machine.keys.public
        if member.syncs and is_other and fold(member.name) == fold(hive.machine.name):
            raise Refusal(
                f"Another machine of this vault is named {member.name}. Write another name in "
                f"{hive.machine.name_file}. To replace it, untick `syncs` in {member.path}."
            )
    projects = map(Project.of, sorted(hive.vault.index.of_kind(Kind.PROJECT)))
    able = [agent for agent in survey.agents if not survey.obstacle_for(agent)]
    changes = {
        "machine_name": hive.machine.name,
        "syncs": syncs,
        "has_unshared_notes": _has_unshared_notes(hive) or None,
        "runtimes": sorted({agent.runtime for agent in able}) or None,
        "agents": [agent.title for agent in able] or None,
        "projects": [p.title for p in projects if p.repo or p.checkout_on(hive)] or None,
    }
    if (note := publish_key(hive)) is None:
        raise Refusal(f"This machine's note in {Kind.MACHINE}/ cannot be read. Mend or delete it.")
    hive.vault.edit(note, changes)


def _has_unshared_notes(hive: Hive) -> bool:
    if hive.settings().whole_vault:
        return False
    untracked = ("ls-files", "--others", "--directory", "--no-empty-directory", "--")
    return bool(Repository(hive.root).run(*untracked, f":(exclude){HIVE}", ":(exclude).*"))
