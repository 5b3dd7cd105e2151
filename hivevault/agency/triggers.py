"""Events for agents. A trigger that an agent defines is off until a person turns it on."""

import json
from dataclasses import asdict
from typing import Any

from hivevault.agency import carding
from hivevault.agency.caller import Caller
from hivevault.automations import payloads, publishing
from hivevault.automations.publishing import Cause
from hivevault.board import cards
from hivevault.errors import Refusal
from hivevault.records import event as events
from hivevault.records.automation import Automation
from hivevault.vault.inert import as_brief
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id, safe_title
from hivevault.vault.reading import cleaned

_PAGE = 50
_MOST_UNREVIEWED = 20


def listing(caller: Caller, cursor: str = "") -> dict[str, Any]:
    notes = sorted(n for n in caller.hive.vault.index.of_kind(Kind.AUTOMATION) if n.path > cursor)
    found = [Automation.of(n) for n in notes if "event" in n.properties and caller.sees(n)]
    triggers = [{"title": a.title, "event": a.event, "enabled": a.enabled} for a in found[:_PAGE]]
    return {"triggers": triggers} | (
        {"next_cursor": found[_PAGE - 1].path} if found[_PAGE:] else {}
    )


def create(caller: Caller, event: str, title: str, body: str = "", **given: Any) -> dict[str, Any]:
    hive = caller.hive
    made = (n.properties for n in hive.vault.index.of_kind(Kind.AUTOMATION))
    if sum("started_by" in each and not each.get("enabled") for each in made) >= _MOST_UNREVIEWED:
        raise Refusal(f"{_MOST_UNREVIEWED} triggers wait for the person already. Wait for those.")
    own = {"enabled": False, "event": cleaned(Kind.AUTOMATION, "event", event.strip() or "?")}
    own |= carding.described(caller, "ready", **given) | {"status": None} | caller.marks
    name = cards.unclaimed_name(hive, safe_title(caller.told(title), 120) or "Trigger")
    note = cards.create(hive, Kind.AUTOMATION, name, own, f"{as_brief(caller.told(body))}\n")
    advice = "It is off until the person ticks `enabled`. Ask with request_human_approval."
    return {"title": note.title, "path": note.path, "enabled": False, "note": advice}


def publish(caller: Caller, event: str, id: str = "", payload: Any = None) -> dict[str, Any]:
    data = caller.told(json.dumps({} if payload is None else payload, ensure_ascii=False))
    # Its ids are apart from those of webhooks and of tasks, whose events it could else forestall.
    cause, key, marks = None, f"agent {id or new_id('k')}", caller.marks
    if payer := caller.payer:
        marks["started_in"] = payer.properties["id"]
        behind = events.behind(caller.hive, payer)
        top = [payer, *caller.hive.goals_above(payer)][-1]
        cause = Cause.of(behind) if behind else Cause(top.properties["id"], 0)
    outcome = publishing.publish(
        caller.hive,
        event,
        key,
        payloads.parsed(data.encode()),
        None,
        cause,
        marks,
    )
    # Its words could quote a hidden check, or name another company's note.
    return asdict(outcome) | ({"reason": ""} if outcome.status in ("pending", "duplicate") else {})
