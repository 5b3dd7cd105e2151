"""The files that a workspace's skills have written, and bringing one back to be judged."""

import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hivevault import wording
from hivevault.board import cards
from hivevault.companies.aeon.workspace import Workspace
from hivevault.errors import Refusal
from hivevault.evaluation import deliverables
from hivevault.host import trees
from hivevault.host.redaction import Redactor
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.records.task import TO_BE_CHECKED
from hivevault.runs.folders import RunFolder
from hivevault.sync.terms import Terms
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.links import wikilink
from hivevault.vault.names import id_from, name_with_id, safe_title
from hivevault.vault.note import Note
from hivevault.vault.scanning import digest_of

FOLDERS = (
    "output",
    "apps/dashboard/outputs",
    ".outputs",
    "outputs",
    "dashboard/outputs",
    "articles",
)
_LIMIT = trees.Limit(files=20_000, bytes=wording.GB * 100)
_MOST_LISTED = 20


def latest(workspace: Workspace) -> list[str]:
    """Paths in the workspace, the newest first."""
    found = []
    for folder in FOLDERS:
        root = workspace.place / folder
        if os.path.realpath(root) == str(root) and root.is_dir():
            with suppress(trees.TooLarge):
                for name, status in trees.walk(root, _LIMIT):
                    if stat.S_ISREG(status.st_mode) and status.st_size and name.isprintable():
                        found.append((status.st_mtime, f"{folder}/{name}"))
    return [workspace.programs.tidy(p, 400) for _, p in sorted(found, reverse=True)[:_MOST_LISTED]]


def collect(company: Company, place: Path, path: str, checks: Sequence[str], hive: Hive) -> Note:
    """The same contents with the same checks make one task. With no check, it is reviewed."""
    is_output = path.startswith(tuple(f"{folder}/" for folder in FOLDERS))
    data = trees.read(place, path, deliverables.MAX_FILE_BYTES) if is_output else None
    if not data:
        raise Refusal(
            f"{path!r} is no output of the workspace, or it is empty, a link or over "
            f"{wording.size(deliverables.MAX_FILE_BYTES)}. See `hivevault company outputs`."
        )
    task_id = id_from("t", f"{company.id} {path} {digest_of(data)} {list(checks)}")
    if made := hive.vault.index.with_id(Kind.TASK, task_id):
        return made[0]
    name, files = _as_delivered(path.rpartition("/")[2], data, hive)
    title = safe_title(f"AEON {Path(name).stem}", 100) + f" {task_id[1:5]}"
    for stored, contents in files.items():
        with suppress(FileExistsError):
            folder = f"{Kind.DELIVERABLE}/{name_with_id(title, task_id)}"
            hive.vault.writer.create(f"{folder}/{stored}", contents)
    properties = {
        **TO_BE_CHECKED,
        "company": wikilink(company.path),
        "deliverables": [name],
        "checks": list(checks) or None,
        "review": not checks or None,
        "id": task_id,
    }
    body = f"{inert_line(name)} was written by AEON. It must serve the goal of the company.\n"
    return cards.create(hive, Kind.TASK, title, properties, body)


def _as_delivered(typed: str, data: bytes, hive: Hive) -> tuple[str, dict[str, bytes]]:
    """Its name, and the files that the vault may hold of it."""
    scanner = Terms.of(hive).scanner()
    # No link can name a note whose title ends in a space.
    name = re.sub(r" +(?=\.\w+$)", "", safe_title(scanner.redacted(typed))) or "output"
    if next(scanner.hits(name, data), None):
        if b"\0" in data:
            raise Refusal(
                f"{name} holds a secret that cannot be taken out, so it is not collected."
            )
        data = scanner.redacted(data.decode(errors="replace")).encode()
    with TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch), "collected", "collected")
        folder.submitted.mkdir(parents=True)
        trees.put(folder.submitted, name, data)
        _, failed = deliverables.collect([name], folder, Redactor({}))
        if failed:
            raise Refusal(failed[0].finding)
        return name, {file.name: file.read_bytes() for file in folder.outbox.iterdir()}
