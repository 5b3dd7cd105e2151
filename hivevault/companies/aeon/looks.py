"""One reading of a workspace. The last is kept on this machine, for decisions to be made from."""

import json
import math
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from threading import Event

from hivevault.board.steps import Aside
from hivevault.companies.aeon import outputs
from hivevault.companies.aeon.programs import Programs
from hivevault.companies.aeon.workspace import Job, Skill, Workspace
from hivevault.errors import Refusal, cause_of
from hivevault.host import private_files
from hivevault.records.hive import Hive
from hivevault.sync.terms import Terms
from hivevault.vault.names import id_from

FRESH_SECONDS = 60.0
_LONGEST_PAUSE = 1800.0


@dataclass(frozen=True)
class Look:
    at: float
    skills: list[Skill] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    trouble: str = ""
    failures: int = 0
    """In a row."""

    @classmethod
    def taken(cls, workspace: Workspace) -> "Look":
        skills, files = workspace.skills(), outputs.latest(workspace)
        jobs = workspace.jobs()
        return cls(time.time(), skills, jobs, files)

    def next_at(self, pause: float = FRESH_SECONDS) -> float:
        return self.at + min(pause * 2 ** min(max(self.failures - 1, 0), 10), _LONGEST_PAUSE)

    def holds(self, horizon: float, pause: float = FRESH_SECONDS) -> bool:
        """A single pass, which began at `horizon`, reads for itself and does not poll."""
        if horizon < math.inf:
            return self.at >= horizon
        return self.at <= time.time() < self.next_at(pause)

    def shows(self, dispatch_id: str) -> bool:
        """A handoff gives no run's id, but a run's title quotes its input."""
        return any(dispatch_id in job.title for job in self.jobs)


def kept(place: Path, hive: Hive) -> Look | None:
    return _read(_file_of(place, hive))


def forget(place: Path, hive: Hive) -> None:
    _file_of(place, hive).unlink(missing_ok=True)


def anew(place: Path, hive: Hive) -> Aside:
    last = kept(place, hive)
    before = f" The last time, that failed: {last.trouble}" if last and last.trouble else ""
    take = partial(_take, place, Terms.of(hive), _file_of(place, hive))
    return Aside(str(place), take, f"Its AEON workspace is to be read.{before}")


def _take(place: Path, terms: Terms, file: Path, stop: Event) -> None:
    try:
        look = Look.taken(Workspace(place, Programs(place, terms, stop)))
    except (Refusal, OSError) as error:
        failures = last.failures if (last := _read(file)) else 0
        look = Look(time.time(), trouble=cause_of(error), failures=failures + 1)
    private_files.write(file, json.dumps(asdict(look)).encode())


def _read(file: Path) -> Look | None:
    try:
        saved = json.loads(file.read_bytes())
    except FileNotFoundError:
        return None
    skills, jobs = [Skill(*s) for s in saved["skills"]], [Job(*j) for j in saved["jobs"]]
    return Look(**saved | {"skills": skills, "jobs": jobs})


def _file_of(place: Path, hive: Hive) -> Path:
    return hive.local / "aeon" / f"{id_from('w', str(place))}.json"
