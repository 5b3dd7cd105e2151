"""The tools, and the one way to call them. Their schemas are in `templates/tools.json`."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator

from hivevault import wording
from hivevault.agency import (
    carding,
    employees,
    holding,
    looking,
    providers,
    queen,
    requests,
    subagents,
    taking,
    triggers,
)
from hivevault.agency.caller import Caller, Identity
from hivevault.board import survey
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.resources import TEMPLATES
from hivevault.vault.layout import Kind

Act = Callable[..., dict[str, Any]]
_ACTS: dict[str, Mapping[str | None, Act]] = {
    "work_board": {
        "list": looking.listing,
        "show": looking.show,
        "create": carding.create,
        "claim": taking.claim,
        "heartbeat": holding.heartbeat,
        "comment": carding.comment,
        "complete": holding.complete,
        "fail": holding.fail,
        "block": carding.block,
        "promote": carding.promote,
    },
    "queen_bee": {
        "state": queen.state,
        "queue-task": queen.queue,
        "decompose-prd": queen.decompose,
        "flow": queen.flow,
    },
    "work_event": {
        "list": triggers.listing,
        "create-trigger": triggers.create,
        "publish": triggers.publish,
    },
    "company": {
        "show": employees.show,
        "price": employees.price,
        "progress": employees.progress,
        "share": employees.share,
        "preview": employees.preview,
        "redirect": employees.redirect,
    },
    "limit_reserve": {None: providers.reserve},
    "request_human_approval": {None: requests.ask},
    "spawn_subagent": {None: subagents.spawn},
    "check_subagent": {None: subagents.check},
    "await_subagent": {None: subagents.check},
    "run_subagent": {None: subagents.spawn},
}


@dataclass(frozen=True)
class Tool:
    description: str
    schema: dict[str, Any]
    is_read_only: bool = False


TOOLS = {
    name: Tool(**fields)
    for name, fields in json.loads((TEMPLATES / "tools.json").read_bytes()).items()
}


def call(hive: Hive, identity: Identity, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Raises Refusal, or Changed if it is to be called again."""
    if name not in TOOLS:
        raise Refusal(f"There is no tool {name[:40]!r}. Use {wording.listed(list(TOOLS), 'or')}.")
    # Models fill in what they do not mean to give.
    given = {key: value for key, value in arguments.items() if value not in (None, "", [])}
    if error := next(_validator(name).iter_errors(given), None):
        place = "".join(f"`{part}`: " for part in list(error.path)[:1])
        cause = error.message if len(error.message) < 300 else f"…{error.message[-100:]}"
        raise Refusal(f"{place}{cause}. Mend the arguments, and call it again.")
    act = _ACTS[name][action := given.pop("action", None)]
    needed, known = _arguments_of(act)
    if lacking := [f"`{key}`" for key in needed if key not in given]:
        raise Refusal(f"{action} needs {wording.listed(lacking)}.")
    if surplus := [f"`{key}`" for key in given if key not in known]:
        raise Refusal(f"{action} does not take {wording.listed(surplus)}. Leave that out.")
    hive.vault.refresh(*survey.FOLDERS, Kind.EVENT)
    # JSON has no separate whole numbers.
    given |= {key: int(given[key]) for key in given.keys() & {"limit", "max_chars"}}
    return act(Caller(hive, identity), **given)


@cache
def _validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(TOOLS[name].schema)


@cache
def _arguments_of(act: Act) -> tuple[list[str], set[str]]:
    """One that takes further keywords hands them on to describe a task."""
    _, *own = inspect.signature(act).parameters.values()
    named = [each for each in own if each.kind is not each.VAR_KEYWORD]
    further = _arguments_of(carding.described)[1] if len(named) < len(own) else set()
    return [p.name for p in named if p.default is p.empty], {p.name for p in named} | further
