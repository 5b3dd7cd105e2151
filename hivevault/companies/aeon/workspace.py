"""An AEON workspace: a checkout with its own command line, or an older one that `gh` drives."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.companies.aeon.programs import Programs
from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault.layout import HIVE
from hivevault.vault.names import fold

SLUG = re.compile(r"[a-z][a-z0-9-]*")
_CONFIG = "aeon.yml"
_WORKFLOW = "aeon.yml"
_MOST_RUNS = "100"
# The titles of the two jobs that AEON starts every five minutes, whether or not there is work.
_POLLERS = ("poll", "scheduler: cron")
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_MOST_NAMED = 30


class Skill(NamedTuple):
    name: str
    schedule: str
    """Empty unless it is enabled."""


class Job(NamedTuple):
    """A run on GitHub."""

    title: str
    status: str
    conclusion: str
    created_at: str
    url: str

    @property
    def is_active(self) -> bool:
        return self.status != "completed"


def place_of(company: Company, hive: Hive) -> Path | None:
    """Where this machine's checkout should be. A relative `workspace` starts at the vault."""
    local = {fold(title): path for title, path in hive.machine.settings.workspaces.items()}
    path = local.get(fold(company.title)) or company.workspace
    return Path(os.path.realpath(hive.root / os.path.expanduser(path))) if path else None


def unfit(place: Path, hive: Hive) -> str | None:
    """Why nothing may be run there."""
    if any(map(place.is_relative_to, (hive.root / HIVE, hive.machine.home))):
        return f"Agents write to {place}, so nothing in it is run. Keep the workspace elsewhere."
    if not any(os.path.isfile(place / name) for name in (_CONFIG, "skills.json")):
        return (
            f"{place} is no AEON workspace: it has no {_CONFIG}. Clone yours there, or name "
            f"its place under [workspaces] in {hive.machine.settings.file}."
        )
    return None


def lack_of(skill: str, catalog: list[Skill]) -> str | None:
    names = [each.name for each in catalog]
    known = wording.listed(names, "or", _MOST_NAMED) if names else "a workspace that has skills"
    return None if skill in names else f"Its workspace has no skill {skill[:80]!r}. Use {known}."


@dataclass(frozen=True)
class Workspace:
    """Each method may take minutes, touches neither vault nor index, and raises Refusal."""

    place: Path
    programs: Programs

    def skills(self) -> list[Skill]:
        with _understood("catalog"):
            if cli := self._cli():
                rows = _list_in(self.programs.output(cli, "skills", "ls", "--json"))
            else:
                rows = self._skills_on_disk()
            found = [
                Skill(row["name"], self._text(row.get("enabled") is True and row.get("schedule")))
                for row in rows
            ]
            return sorted(skill for skill in found if SLUG.fullmatch(skill.name))

    def jobs(self) -> list[Job]:
        """The latest first."""
        if cli := self._cli():
            names = ("workflow", "status", "conclusion", "created_at", "url")
            listing = [cli, "runs", "ls"]
            asked = ["--json"]
        else:
            names = ("displayTitle", "status", "conclusion", "createdAt", "url")
            listing = ["gh", "run", "list", *self._repository(), "--workflow", _WORKFLOW]
            asked = ["--json", ",".join(names)]
        with _understood("list of runs"):
            rows = _list_in(self.programs.output(*listing, "--limit", _MOST_RUNS, *asked))
            jobs = [Job(*(self._text(row.get(name)) for name in names)) for row in rows]
        return [job for job in jobs if job.title not in _POLLERS]

    def start(self, skill: str, text: str) -> None:
        if cli := self._cli():
            self.programs.output(cli, "skills", "run", skill, "--var", text, "--json")
        else:
            # With -F in place of -f, gh would read a value that begins with @ as a file's name.
            inputs = ("-f", f"skill={skill}", "-f", f"var={text}")
            self.programs.output("gh", "workflow", "run", _WORKFLOW, *self._repository(), *inputs)

    def _cli(self) -> str | None:
        # Without this catalog, ./aeon is not the command line: it installs and serves a dashboard.
        if not (self.place / "catalog/skills.json").is_file():
            return None
        for name in ("apps/cli/aeon", "aeon"):
            program = Path(os.path.realpath(self.place / name))
            if program.is_file() and os.access(program, os.X_OK):
                if not program.is_relative_to(self.place):
                    raise Refusal(f"{name} is a link out of the workspace, so it is not run.")
                return str(program)
        return None

    def _repository(self) -> tuple[str, str]:
        """In a fork, gh would by itself choose the remote `upstream`, which is AEON's template."""
        address = self.programs.output("git", "config", "--default=", "remote.origin.url").strip()
        if not (found := _REMOTE.fullmatch(address)):
            raise Refusal("The workspace's `origin` is not on GitHub. Clone it from there.")
        return "-R", f"{found[1]}/{found[2]}"

    def _skills_on_disk(self) -> list[dict[str, Any]]:
        import yaml

        try:
            config = yaml.safe_load(trees.read(self.place, _CONFIG, wording.MB) or b"") or {}
        except yaml.YAMLError:
            raise Refusal(f"The workspace's {_CONFIG} is not valid YAML. Mend it.") from None
        settings = config.get("skills") or {}
        names = (file.parent.name for file in self.place.glob("skills/*/SKILL.md"))
        return [{**(settings.get(name) or {}), "name": name} for name in names]

    def _text(self, value: object) -> str:
        return self.programs.tidy(value) if isinstance(value, str) else ""


def _list_in(printed: str) -> list[Any]:
    """The first use of AEON's command line has npm print before it."""
    rows = json.loads(printed[[0, *(m.start() for m in re.finditer(r"(?m)^\[", printed))][-1] :])
    if not isinstance(rows, list):
        raise TypeError
    return rows


@contextmanager
def _understood(what: str) -> Iterator[None]:
    """What cannot be read must never pass for an empty list."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Refusal(f"The {what} is not in AEON's form. Update the workspace and gh.") from None
