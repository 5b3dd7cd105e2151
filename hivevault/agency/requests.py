"""An agent asks the person for a decision, on a card in Needs You."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from hivevault.agency import carding, deliberating, looking
from hivevault.agency.caller import Caller
from hivevault.errors import Refusal
from hivevault.records.task import Task
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.writing import Changed

_MOST_OPEN = 20
_ADVICE = "Nothing is approved yet. `show` gives its `decision` later, and a task can depend on it."


def ask(
    caller: Caller,
    title: str,
    request: str = "",
    body: str = "",
    context: str = "",
    options: Sequence[str] = (),
    key: str | None = None,
) -> dict[str, Any]:
    hive, text = caller.hive, "\n\n".join(filter(None, [request, body, context])) or title
    cards = hive.vault.index.with_status(Kind.TASK, "needs-you")
    starters = [fold(note.properties.get("started_by", "")) for note in cards]
    if starters.count(fold(caller.name)) >= _MOST_OPEN:
        raise Refusal(f"{_MOST_OPEN} of your cards wait for the person already. Wait for those.")
    own = {
        "status": "needs-you",
        "priority": "high",
        "waiting_on": f"{inert_line(caller.name)} asks for your decision. Decide its proposal.",
        "agent_request": "open",
        "request_options": [inert_line(option) for option in caller.all_told(options)],
    }
    # A decision is for exactly these words, and without a key it is not used twice.
    for number in count():
        card = Task.of(
            carding.add(caller, title, text, own, repr([title, text, options, key or number]))
        )
        if key or card.agent_request == "open":
            break
    with suppress(Changed):
        if card.agent_request == "open" and not caller.survey.proposals(card):
            deliberating.put_to_person(card, caller.survey)
    return looking.card(card.note) | {"note": _ADVICE}
