"""The machines of a vault, as this one knows them."""

from typing import Any

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import clock
from hivevault.records.hive import Hive
from hivevault.records.member import Member, members
from hivevault.sync.claims import PRESENCE_SECONDS, Claims
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold


def listing(hive: Hive) -> list[dict[str, Any]]:
    claims, keys = Claims.kept_in(hive.local), hive.machine.keys
    entries = []
    for member in members(hive):
        presence = claims.machines.get(member.name) if member.syncs else None
        silence = claims.seen_at - claims.beats_seen_at[member.name] if presence else 0
        own = {
            "name": member.name,
            "is_this_one": member.public_key == keys.public,
            "trusted": member.public_key in keys.trusted(),
            "watching": bool(presence and presence.is_watching and silence < 2 * PRESENCE_SECONDS),
            "last_seen": clock.timestamp(presence.at) if presence else None,
            "claims": [
                c.title for c in claims.by_task.values() if presence and c.machine == member.name
            ],
        }
        entries.append(member.note.as_json() | own)
    return entries


def named(hive: Hive, name: str) -> Member:
    """By its note's title, else by its name. One that has been replaced may have the same."""
    known = members(hive)
    found = [m for m in known if fold(name) in (fold(m.title), fold(m.path))]
    found = found or [m for m in known if fold(m.name) == fold(name)]
    if len(found) > 1:
        raise Refusal(f"{name!r} could be {wording.listed([m.title for m in found], 'or')}.")
    if not found:
        raise Refusal(
            f"No machine in {Kind.MACHINE}/ is named {name!r}. Run `hivevault sync` to get its "
            "note, and see `hivevault machine list`."
        )
    if found[0].note.problems:
        raise Refusal(str(found[0].note.problems[0]))
    return found[0]
