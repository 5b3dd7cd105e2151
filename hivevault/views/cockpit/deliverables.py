"""What a company made: its real outputs, and folded below them what only shows the work."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from hivevault.companies.aeon import cards
from hivevault.evaluation import answers
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.resources import TEMPLATES
from hivevault.vault.inert import quoted
from hivevault.vault.links import link_to, links_in, target_of
from hivevault.views.activity import claims_acceptance
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets, folded
from hivevault.views.listings import named

_SCRATCH = re.compile(
    r"(?i)(^|[\W_])(notes?|log|tracker|scratch|todo|checklist|evidence)s?([\W_]|$)"
)
_MOST_FILES = 5
_MOST_LOGGED = 30


def section(facts: Facts) -> Section | None:
    if facts.company.engine != "crew" and not facts.results:
        return None
    purpose = f"{facts.company.goal}\n{facts.hive.vault.body(facts.company.note)}".lower()
    kinds = [kind for kind in _kinds() if re.search(rf"\b({kind['words']})\b", purpose)]
    is_real = _judge(purpose, {ending for kind in kinds for ending in kind["endings"]})
    outputs, log = [], []
    for task, receipt in facts.results:
        files = list(files_of(task, facts.hive))
        real = [shown for name, shown in files if is_real(name)][:_MOST_FILES]
        if any(kind.get("has_addresses") for kind in kinds):
            real += map(quoted, answers.addresses_in(facts.answer_in(receipt))[:1])
        real += ["a change to its project"] if task.project else []
        own = named(task.title, task.path)
        caveat = "" if claims_acceptance(receipt) else " (done on your override)"
        outputs += [f"{own}: {' · '.join(real)}{caveat}"] if real else []
        rest = [shown for _, shown in files if shown not in real][:_MOST_FILES]
        log.append(f"{own}: {' · '.join([*rest, named('receipt', receipt.path)])}")
    why = (
        "Its finished work is all work log: none is of a kind that its goal or charter names."
        if log
        else "Nothing yet. A file is listed here once its task has passed its checks."
    )
    work_log = folded("Work log", bullets(log, most=_MOST_LOGGED))
    return Section.of("Deliverables", bullets(outputs) or why, work_log)


def workspace(facts: Facts) -> Section | None:
    is_aeons = facts.company.engine == "aeon"
    return Section("AEON", cards.section(facts.company, facts.survey)) if is_aeons else None


def files_of(task: Task, hive: Hive) -> Iterator[tuple[str, str]]:
    """Each delivered file's name, and a link to it."""
    for path in map(target_of, links_in(task.note.properties, "delivered")):
        path += ".md" if os.path.isfile(f"{hive.root}/{path}.md") else ""
        name = path.rpartition("/")[2]
        yield name, link_to(path, name) or quoted(name)


def _judge(purpose: str, endings: set[str]) -> Callable[[str], bool]:
    """A file that the charter names is real. Where it names no kind, all but scratch is."""

    def is_real(name: str) -> bool:
        _, dot, ending = name.lower().rpartition(".")
        if dot and re.search(rf"(?<![\w.-]){re.escape(name.lower())}\b", purpose):
            return True
        return not _SCRATCH.search(name) and (ending in endings or not endings)

    return is_real


@cache
def _kinds() -> list[dict[str, Any]]:
    return list(tomllib.loads((TEMPLATES / "views/outputs.toml").read_text("utf-8")).values())
