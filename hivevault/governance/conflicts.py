"""Puts what a merge could not settle to the person, and carries out their choice."""

import json
from contextlib import suppress
from typing import Any

from hivevault.errors import Refusal
from hivevault.governance import proposals, versions
from hivevault.governance.proposals import Ask
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.sync.merging.conflict import Conflict
from hivevault.vault import document, editing, markdown
from hivevault.vault.inert import linkless
from hivevault.vault.layout import HIVE
from hivevault.vault.links import link_to
from hivevault.vault.names import is_note, title_of
from hivevault.vault.problems import Unreadable
from hivevault.vault.scanning import digest_of
from hivevault.vault.schemas import property_name
from hivevault.vault.writing import Writer
from hivevault.vault.yaml12 import resolved

_LONGEST_QUOTE = 2000
_MOST_QUOTED = 10


def proposal_for(conflict: Conflict) -> tuple[str, bytes]:
    """Its path and text: the same on every machine, and each time that the merge is done."""
    path, name = conflict.path, title_of(conflict.path)
    swap = {key: [_mark(held), other] for key, (held, other) in conflict.values.items()}
    choice = {"values": swap, "copy": conflict.copy, "name": conflict.other_name}
    parts = [f"{named(path)} was changed in two places at once. Nothing was lost."]
    parts += [*differences(conflict), _outcomes(conflict)]
    ask = Ask("conflict", f"Settle {name}", {"file": path, **choice}, "\n\n".join(parts))
    subject = {
        "about": path,
        "holds_work": conflict.holds_work,
        "otherwise": json.dumps(choice, ensure_ascii=False),
    }
    proposal_id = "p-" + digest_of(repr(conflict).encode(errors="replace"))[:10]
    place, properties, body = proposals.composed(ask, proposal_id, subject)
    return place, editing.compose(properties, body).encode(errors="replace")


def settle(hive: Hive, proposal: Proposal) -> None:
    """For one that is decided. After a crash, what was done already is found to be so."""
    if proposal.decision == "reject":
        return proposals.close(hive, proposal, "rejected", "It stays as it is.")
    path = proposal.note.properties.get("about", "")
    try:
        choice = json.loads(proposal.note.properties.get("otherwise", ""))
        if Ask("conflict", "", {"file": path, **choice}, "").fingerprint != proposal.fingerprint:
            raise ValueError(choice)
    except (ValueError, TypeError):
        return proposals.close(hive, proposal, "superseded", "Its properties were altered.")
    if "merge" in choice:
        return _merge(hive, proposal, path, versions.Plan(**choice["merge"]))
    writer = Writer(hive.root, only_in_hive=False)
    try:
        _take_the_other(hive, writer, path, choice)
    except (Refusal, Unreadable, FileNotFoundError, FileExistsError, UnicodeError):
        why = f"{path} has changed since. Make the change by hand."
        return proposals.close(hive, proposal, "superseded", why)
    finally:
        writer.collect_late_saves(finally_=True)
    if path.startswith(f"{HIVE}/") and not choice["name"]:
        hive.vault.refresh(path)
    return proposals.close(hive, proposal, "applied", "It is settled.")


def _merge(hive: Hive, proposal: Proposal, path: str, plan: versions.Plan) -> None:
    hive.vault.refresh(*filter(None, (path, plan.copy)))
    if pair := plan.found(hive, path):
        text, conflict = pair.merged(plan.base_of(pair))
        if versions.mark_of_text(pair.note, text) != plan.gives:
            return proposals.close(hive, proposal, "superseded", "It would now merge otherwise.")
        if conflict:
            place, data = proposal_for(conflict)
            with suppress(FileExistsError):
                hive.vault.writer.create(place, data)
            hive.vault.refresh(place)
            hive.vault.mark_settled([place])
        hive.vault.rewrite(pair.note, text)
    elif not versions.has(hive, path, plan.gives):
        if not versions.witness(hive, proposal.id).exists():
            raise Refusal(f"This machine does not have those versions of {path}. Another has.")
        return proposals.close(hive, proposal, "superseded", versions.CHANGED)
    versions.remove(hive, plan.copy, plan.of[-1])
    return proposals.close(hive, proposal, "applied", "It is merged.")


def _take_the_other(hive: Hive, writer: Writer, path: str, choice: dict[str, Any]) -> None:
    root, copy, name = hive.root, choice["copy"], choice["name"]
    if name and (root / name).exists() and not (root / path).exists():
        return
    if copy and (root / copy).exists():
        other = (root / copy).read_bytes()
        writer.replace(path, (root / path).read_bytes(), other)
        writer.withdraw(copy, other)
    if choice["values"]:
        text = (root / path).read_bytes().decode()
        present = {property_name(e.key): resolved(e.value) for e in document.parse(text).entries}
        changes = {property_name(key): other for key, (_, other) in choice["values"].items()}
        for key, (held, other) in choice["values"].items():
            if _mark(present.get(property_name(key))) not in (held, _mark(other)):
                raise Refusal(key)
        writer.replace(path, text.encode(), editing.edit(text, changes).encode())
    if name:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        writer.move(path, name)


def differences(conflict: Conflict) -> list[str]:
    """Outside Hive/, this machine's version may be private, so only the remote's is quoted."""
    is_shared, parts = conflict.path.startswith(f"{HIVE}/"), []
    for key, (held, other) in conflict.values.items():
        now = f"is {shown(held)} for now" if is_shared else "is as this machine had it"
        parts.append(f"{shown(key)} {now}. The other version has {shown(other)}.")
    if conflict.other_name:
        parts.append(f"It was also renamed to {shown(conflict.other_name)}.")
    if conflict.may_not_be:
        parts.append(
            f"It was taken to be {shown(title_of(conflict.may_not_be))} under a new name, and has "
            "the edits made to that. If it is another task, move them to a note of their own."
        )
    if conflict.copy:
        parts.append(f"It cannot be merged. The other version is {named(conflict.copy)}.")
    if conflict.is_decided_both_ways:
        parts.append(
            "It was both approved and rejected. The rejection holds, unless the approval had "
            "already been carried out: see its `status`."
        )
    if conflict.passages:
        parts.append(
            "Both wordings of each passage are in the note. Delete the one you do not want."
        )
    for clash in conflict.passages[:_MOST_QUOTED]:
        for title, text in list(zip(("One wording", "The other"), clash, strict=True))[
            : 1 + is_shared
        ]:
            quote = linkless(markdown.fenced(text[:_LONGEST_QUOTE]))
            parts.append(markdown.callout("quote", title, quote))
    return parts


def _outcomes(conflict: Conflict) -> str:
    taken = ["values"] * bool(conflict.values) + ["name"] * bool(conflict.other_name)
    taken += ["file"] * bool(conflict.copy)
    waits = " If it is a task, it does not start until then." if conflict.holds_work else ""
    if not taken:
        return f"Tick either box once you have looked. That changes nothing in it.{waits}"
    what = " and ".join(taken)
    return f"Approve takes the other version's {what}. Reject leaves it as it is.{waits}"


def named(path: str) -> str:
    return (link_to(path) if is_note(path) and not path.startswith(".") else None) or shown(path)


def shown(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return linkless(markdown.code(text[:_LONGEST_QUOTE]))


def _mark(value: Any) -> str:
    return digest_of(json.dumps(value, sort_keys=True).casefold().encode())[:12]
