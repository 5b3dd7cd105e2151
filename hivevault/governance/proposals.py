"""The one way to ask a person. Deciding only records; whoever asked carries the action out."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.proposal import APPROVE, OPTION, REJECT, Proposal, ProposalKind
from hivevault.records.task import Task
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.names import name_with_id, new_id
from hivevault.vault.scanning import digest_of

_ANSWER_HEADING = "## Your answer"
_ANSWERABLE = ("question", "step", "request", "stalled", "preview", "redirect")
_OUTCOME = "> [!info] This proposal is closed"


@dataclass(frozen=True)
class Ask:
    kind: ProposalKind
    title: str
    action: Mapping[str, Any]
    """All that the decision rests on. If any of it changes, the proposal is superseded."""
    text: str
    """Exactly what would happen. Anything untrusted in it is inert and quoted."""
    options: Sequence[str] = ()

    @property
    def fingerprint(self) -> str:
        return "f" + digest_of(json.dumps([self.kind, self.action], sort_keys=True).encode())[:32]


def of_task(hive: Hive, task_id: str | None) -> list[Proposal]:
    notes = hive.vault.index.owned_by(Kind.PROPOSAL, task_id) if task_id else []
    return [Proposal.of(note) for note in sorted(notes) if not note.problems]


def propose(hive: Hive, ask: Ask, task: Task) -> Proposal:
    """A pending proposal for the same action is reused, so a crash never asks twice."""
    for proposal in of_task(hive, task.id):
        if proposal.status == "pending" and proposal.fingerprint == ask.fingerprint:
            return proposal
    return write(hive, ask, new_id("p"), {"task": task.link, "task_id": task.id})


def write(hive: Hive, ask: Ask, proposal_id: str, subject: Mapping[str, Any]) -> Proposal:
    return Proposal.of(hive.vault.create(*composed(ask, proposal_id, subject)))


def composed(
    ask: Ask, proposal_id: str, subject: Mapping[str, Any]
) -> tuple[str, dict[str, Any], str]:
    """Its path, properties and body."""
    properties = {
        "kind": ask.kind,
        "status": "pending",
        **subject,
        "id": proposal_id,
        "fingerprint": ask.fingerprint,
    }
    labels = [f"{OPTION}{n}: {inert_line(option)}" for n, option in enumerate(ask.options, 1)]
    boxes = "\n".join(f"- [ ] {label}" for label in (*labels, APPROVE, REJECT))
    answer = f"\n{_ANSWER_HEADING}\n\n" if ask.kind in _ANSWERABLE else ""
    path = f"{Kind.PROPOSAL}/{name_with_id(ask.title, proposal_id)}.md"
    return path, properties, f"{ask.text}\n\n{boxes}\n{answer}"


def decide(hive: Hive, name: str, box: str, answer: str = "") -> Proposal:
    """Ticks a box, exactly as a person would. `answer` is an option's number, or any text."""
    note = hive.vault.find(name, Kind.PROPOSAL)
    if note.problems:
        raise Refusal(str(note.problems[0]))
    proposal, text = Proposal.of(note), hive.vault.text(note)
    if proposal.status != "pending":
        raise Refusal(
            f"{proposal.title} is already {proposal.status}. See `hivevault proposal list`."
        )
    if answer and proposal.asks not in _ANSWERABLE:
        raise Refusal(f"{proposal.title} is not a question. Leave out --answer.")
    is_unanswered = not (answer or proposal.chosen or written_answer(hive, proposal))
    if box == APPROVE and is_unanswered and f"] {OPTION}1:" in text:
        raise Refusal("It offers options. Give --answer with a number or your own words.")
    if box == APPROVE and answer.isdigit() and f"] {OPTION}{answer}:" in text:
        box, answer = f"{OPTION}{answer}:", ""
    text = re.sub(rf"(?m)^([-*+] )\[.\](?= (?:{APPROVE}|{REJECT})\b)", r"\1[ ]", text)
    text, found = re.subn(rf"(?m)^([-*+] )\[.\](?= {box})", r"\1[x]", text, count=1)
    newline = "\r\n" if "\r\n" in text else "\n"
    for addition in ("" if found else f"\n- [x] {box}", answer):
        text += f"{addition}\n".replace("\n", newline) if addition else ""
    return Proposal.of(hive.vault.rewrite(note, text))


def close(
    hive: Hive, proposal: Proposal, status: Literal["applied", "rejected", "superseded"], why: str
) -> None:
    hive.vault.edit(proposal.note, {"status": status}, f"\n{_OUTCOME}\n> {inert_line(why, 500)}\n")


def written_answer(hive: Hive, proposal: Proposal) -> str:
    """People also write between the boxes and the heading."""
    above, _, below = hive.vault.body(proposal.note).partition(f"\n{_ANSWER_HEADING}\n")
    beside = re.split(rf"(?m)^[-*+] \[.\] {REJECT}\b", above)[1:][-1:]
    return "\n".join([*beside, below]).partition(_OUTCOME)[0].strip()
