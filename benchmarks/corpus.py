"""The same tasks for every tool: 1 KB bodies, a tenth listed, the search word in a hundredth."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import HIVEVAULT, run
from hivevault.vault.scanning import RACY_SECONDS

SEARCH_WORD = "zeppelin"
_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]


@dataclass(frozen=True)
class Card:
    number: int
    title: str
    body: str

    @property
    def is_listed(self) -> bool:
        return self.number % 10 == 0


def cards(count: int) -> Iterator[Card]:
    dice = random.Random(count)
    words = ["".join(dice.choices(_SYLLABLES, k=dice.randint(1, 4))) for _ in range(5000)]
    for number in range(1, count + 1):
        body = " ".join(dice.choices(words, k=170) + [SEARCH_WORD] * (number % 100 == 0))
        yield Card(number, f"Task {number} {dice.choice(words)}", body)


def new_vault(root: Path, env: dict[str, str], command: str = "echo Done") -> Path:
    (root / "Hive/Agents").mkdir(parents=True)
    (root / "Hive/Agents/Ada.md").write_text(f"---\ncommand: {command}\n---\n")
    run([HIVEVAULT, "init"], root, env)
    return root


def fill_vault(root: Path, count: int) -> None:
    """Each task has a contract and an assignee, and a fifth of them a dependency."""
    previous = ""
    for card in cards(count):
        depends = f'depends_on:\n  - "[[{previous}]]"\n' if card.number % 5 == 0 else ""
        (root / f"Hive/Tasks/{card.title}.md").write_text(
            f"---\nid: t-{card.number}\nstatus: {'needs-you' if card.is_listed else 'ideas'}\n"
            f'priority: normal\nassignee: "[[Ada]]"\n{depends}'
            f"checks:\n  - grep -q {card.number} report.md\n---\n{card.body}\n"
        )
        previous = card.title
    # The index reads files this fresh twice, and a real vault is not written in an instant.
    time.sleep(RACY_SECONDS)
