"""Adds Hive/ to a vault. It overwrites nothing, so it can be run again."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from hivevault import runtimes
from hivevault.board.survey import FOLDERS, Survey
from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.onboarding import property_types
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.resources import EXAMPLE_VAULT, TEMPLATES
from hivevault.sync.git import GitError
from hivevault.sync.repository import Repository
from hivevault.vault import editing
from hivevault.vault.layout import HIVE, HOME, Kind, is_vault
from hivevault.vault.note import Note
from hivevault.vault.writing import Writer
from hivevault.views import boards, home

# Sync services corrupt a git directory by copying it piecemeal.
_SYNCED_NAME = re.compile(
    r"(?i)(dropbox|onedrive|google ?drive|my drive|nextcloud|owncloud|icloud ?drive)\b.*"
    r"|mobile documents|cloudstorage"
)
_SYNC_MARKERS = (".stfolder", ".dropbox.cache", ".nextcloudsync.log", ".owncloudsync.log")
_ROLES = ("Worker", "Reviewer")


@dataclass
class Setup:
    created: list[str] = field(default_factory=list)
    git: str = ""
    left_undone: list[str] = field(default_factory=list)


def initialise(root: Path, machine: Machine) -> Setup:
    setup = Setup()
    _refuse_clashing_names(root)
    make_folders(root)
    files = {
        f"{HIVE}/{file.relative_to(TEMPLATES / 'hive')}".replace("/dot-", "/."): file.read_bytes()
        for file in sorted((TEMPLATES / "hive").rglob("*"))
        if file.is_file()
    }
    if not any((root / Kind.AGENT).rglob("*.md")):
        files |= _agents_for_installed_programs(machine)
    writer = Writer(root)
    for path, data in files.items():
        if not (root / path).exists():
            writer.create(path, data)
            setup.created.append(path)
    setup.created += _first_views(root, machine)
    try:
        if property_types.add_types(root):
            setup.created.append(f"property types in {property_types.TYPES_FILE}")
    except Refusal as refusal:
        setup.left_undone.append(str(refusal))
    setup.git = _start_history(root, machine)
    return setup


def make_folders(root: Path) -> None:
    """Those that people write in. Git keeps none that is empty."""
    for folder in (
        Kind.TASK,
        Kind.AGENT,
        Kind.PROJECT,
        Kind.CHAT,
        Kind.PIN,
        Kind.AUTOMATION,
        Kind.COMPANY,
        Kind.BLUEPRINT,
        Kind.LAB,
    ):
        (root / folder).mkdir(parents=True, exist_ok=True)


def copy_example(root: Path, machine: Machine) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise Refusal(f"{root} already exists. Name a new folder: `hivevault demo PATH`.")
    shutil.copytree(
        EXAMPLE_VAULT,
        root,
        dirs_exist_ok=True,
        copy_function=shutil.copyfile,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    if shutil.which("git"):
        # Its own, so that it never commits to a repository that it was started in.
        Repository(root).create(git_dir_outside_sync(root, machine))
    initialise(root, machine)


def _first_views(root: Path, machine: Machine) -> list[str]:
    """So that every link in Start here leads somewhere before anything has run."""

    def present() -> set[str]:
        files = [*root.glob(HOME), *(root / Kind.VIEW).glob("*.base")]
        return {str(file.relative_to(root)) for file in files}

    before = present()
    with Hive(root, machine) as hive:
        hive.vault.refresh(*FOLDERS, Kind.BOARD, Kind.PIN)
        survey = Survey(hive)
        boards.tend(survey, 0, lambda news: None)
        if HOME not in before:
            home.tend(survey, 0, lambda news: None)
    return sorted(present() - before)


def _refuse_clashing_names(root: Path) -> None:
    if around := next(
        (f for f in root.parents if root.is_relative_to(f / HIVE) and is_vault(f)), None
    ):
        raise Refusal(f"{root} is inside the {HIVE}/ of {around}. Name the vault itself.")
    for entry in root.iterdir() if root.is_dir() else ():
        if entry.name.lower() == HIVE.lower() and (entry.name != HIVE or not entry.is_dir()):
            raise Refusal(f"{entry} is in the way of the folder {HIVE}/. Rename it first.")


def _agents_for_installed_programs(machine: Machine) -> dict[str, bytes]:
    found = [n for n in runtimes.names() if shutil.which(runtimes.named(n).program or "")]
    found = [name for name in found if _is_ready(name, machine)] or found[:1]
    return {
        f"{Kind.AGENT}/{role}.md": editing.edit(
            (TEMPLATES / "agents" / f"{role}.md").read_text("utf-8"), {"runtime": runtime}
        ).encode()
        # Where there are two that are ready, a different one reviews.
        for role, runtime in zip(_ROLES, (found * 2)[:2], strict=False)
    }


def _is_ready(runtime: str, machine: Machine) -> bool:
    """With nothing but its runtime in its note."""
    note = Note(f"{Kind.AGENT}/New.md", Kind.AGENT, "", {"runtime": runtime}, (), 0, 0, 0)
    return not runtimes.named(runtime).lacks(Agent.of(note), machine)


def _start_history(root: Path, machine: Machine) -> str:
    repository, said = Repository(root), "Using the vault's git repository."
    try:
        if not repository.holds_hive():
            if (root / ".git").exists():
                repository.run("rev-parse", "--git-dir")
                return f"Git ignores {HIVE}/, so nothing will be committed. See .gitignore."
            git_dir = git_dir_outside_sync(root, machine)
            repository.create(git_dir)
            where = f", kept in {git_dir} because this folder is synced" if git_dir else ""
            said = f"Made a git repository{where}."
        repository.commit("Add hivevault", machine.name)
    except GitError as error:
        return f"Nothing is committed yet. {error}"
    return f"{said} Only {HIVE}/ is committed."


def git_dir_outside_sync(root: Path, machine: Machine) -> Path | None:
    for folder in (root, *root.parents):
        has_marker = any((folder / marker).exists() for marker in _SYNC_MARKERS)
        if has_marker or _SYNCED_NAME.fullmatch(folder.name):
            return machine.home / "repositories" / f"{machine.folder_for(root).name}.git"
    return None
