"""Which repository is to be published, and the project note that goes with it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.project import Project
from hivevault.sync.git import Git, GitError
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold

_OLDEST_GIT = (2, 38)
_OWN = "That is the vault's own repository. Use `hivevault sync` for it."


class Source(NamedTuple):
    root: Path
    shared_dir: Path
    """The git directory that all its worktrees share."""
    project: Project | None

    def has(self, checkout: Path) -> bool:
        return checkout == self.root or shared_dir_of(checkout) == self.shared_dir


def find(hive: Hive, named: str | None) -> Source:
    version = re.findall(r"\d+", Git(hive.root).run("version"))[:2]
    if tuple(map(int, version)) < _OLDEST_GIT:
        raise Refusal(f"Publishing needs git 2.38, and this is {'.'.join(version)}. Upgrade it.")
    hive.vault.refresh(Kind.PROJECT)
    projects = [Project.of(note) for note in hive.vault.index.of_kind(Kind.PROJECT)]
    own = shared_dir_of(hive.root)
    if named is None:
        source = _of_this_folder(hive, projects, own)
    elif os.path.isdir(named) and not hive.vault.index.named(Kind.PROJECT, fold(named)):
        source = _of_folder(hive, projects, Path(named).resolve())
    else:
        source = _of_project(hive, Project.of(hive.vault.find(named, Kind.PROJECT)))
    if source.shared_dir == own:
        raise Refusal(_OWN)
    return source


def shared_dir_of(folder: Path) -> Path | None:
    try:
        return (folder / Git(folder).run("rev-parse", "--git-common-dir")).resolve()
    except GitError:
        return None


def _of_this_folder(hive: Hive, projects: list[Project], own: Path | None) -> Source:
    here = shared_dir_of(cwd := Path.cwd())
    # A repository that git will not open must not pass for no repository.
    is_in_one = here or any((folder / ".git").exists() for folder in (cwd, *cwd.parents))
    if is_in_one and (here is None or here != own):
        return _of_folder(hive, projects, cwd)
    if len(projects) == 1:
        return _of_project(hive, projects[0])
    names = wording.listed(sorted(project.title for project in projects), "or")
    cause = _OWN if here else "This folder is in no git repository."
    raise Refusal(f"{cause} Name what to publish: {names or 'the path of a checkout'}.")


def _of_folder(hive: Hive, projects: list[Project], folder: Path) -> Source:
    source = Source(*_places(folder), None)
    matching = [
        project
        for project in projects
        if (checkout := project.checkout_on(hive)) and source.has(checkout)
    ]
    if len(matching) > 1:
        names = wording.listed(sorted(project.title for project in matching), "or")
        raise Refusal(f"Several projects have this checkout. Name one: {names}.")
    # A note that cannot be read may be this repository's, and hold its checks.
    for project in matching or [p for p in projects if not p.place_on(hive)]:
        _refuse_if_broken(project)
    return source._replace(project=matching[0]) if matching else source


def _of_project(hive: Hive, project: Project) -> Source:
    _refuse_if_broken(project)
    if not (checkout := project.checkout_on(hive)):
        raise Refusal(f"{project.title} has no checkout on this machine. Set its `path` to one.")
    return Source(*_places(checkout), project)


def _places(folder: Path) -> tuple[Path, Path]:
    try:
        root = Path(Git(folder).run("rev-parse", "--show-toplevel"))
    except GitError as error:
        raise Refusal(f"{folder} is not a git checkout. {error}") from None
    return root, shared_dir_of(root) or root


def _refuse_if_broken(project: Project) -> None:
    if project.note.problems:
        raise Refusal(f"A project's checks cannot be read. {project.note.problems[0]}")
