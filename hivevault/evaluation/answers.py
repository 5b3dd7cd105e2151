"""What an answer alone tells: the quick checks, and the lines that speak to hivevault."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hivevault import wording
from hivevault.evaluation.gates import Gate
from hivevault.host import processes
from hivevault.runs.turn import Work
from hivevault.vault import markdown

THINNEST = 24
MAX_OPTIONS = 10
_MOST_OBJECTS = 200
_REFUSAL = re.compile(
    r"(?i)(?:(?:i'm |i am )?sorry|unfortunately|as an ai[^,]{0,30})?[,. ]*(?:but )?"
    r"(?:i (?:can't|cannot|can not|couldn't|could not|won't|will not|refuse)"
    r"|(?:i'm |i am |i was )?(?:unable|not able)|i wasn't able)(?: to)?"
    r"(?P<outright> (?:help|do|complete|finish|assist|comply|proceed|perform|fulfill?))?\b.{0,180}"
)
_BUILD = re.compile(
    r"(?:^|[;&|\n]\s*)(?:(?:npm|pnpm|yarn|bun)(?: run)? build|(?:npx )?(?:vite|next|astro) build"
    r"|(?:cargo|go|dotnet|swift|docker|gradle|\./gradlew) build|make|(?:npx )?tsc|mvn package)\b"
)
_NOTHING = re.compile(r"(?i)(none|nothing|no|n/a|-)\W*")


@dataclass(frozen=True)
class Question:
    text: str
    options: list[str]


def quick_check(work: Work, timeout: float, *, has_other_evidence: bool) -> Gate | None:
    """None if it passes. Few words are enough where files or checks will show the work."""
    process, failure, answer = work.process, work.report.failure, work.report.answer
    refusal = _REFUSAL.fullmatch(answer.replace("\u2019", "'"))
    if work.hold_up:
        finding = work.hold_up
    elif failure and process.ending == "exited":
        finding = f"The agent failed: {wording.one_line(failure.detail).rstrip('.')}."
    elif not process.succeeded:
        how = processes.describe(process.ending, process.exit_code, timeout)
        last_words = process.output.rpartition("\n")[2] if process.ending == "exited" else ""
        finding = f"The agent {how}{': ' if last_words else ''}{wording.one_line(last_words)}."
    elif refusal and (refusal["outright"] or not has_other_evidence):
        finding = f"The agent only refused: {answer}"
    elif len(answer) < THINNEST and not has_other_evidence:
        finding = (
            f"The agent gave {'next to ' if answer else ''}no answer, and nothing else to check."
        )
    else:
        return None
    return Gate("answer", "rejected", finding)


def failed_build(commands: Sequence[tuple[str, bool]]) -> str | None:
    """The last build that the agent was seen to run, if it failed."""
    builds = [(command, ok) for command, ok in commands if _BUILD.search(command)]
    return wording.one_line(builds[-1][0]) if builds and not builds[-1][1] else None


def prose_of(answer: str) -> str:
    fenced = markdown.fenced_lines(answer)
    return "\n".join(line for n, line in enumerate(answer.split("\n")) if n not in fenced)


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)


def lines_led_by(label: str, answer: str) -> list[str]:
    """What follows `LABEL:` on each such line, also where a model made it bold or a list item."""
    if not re.search(label, answer):
        return []
    found = re.findall(rf"(?m)^[-*# ]{{0,6}}(?:{label})\**:\**[ \t]*(\S.*)", prose_of(answer))
    return [line.strip() for line in found]


def question_in(answer: str) -> Question | None:
    """Not an item of a list, as in a status report; and in lower case only if it really asks."""
    prose = prose_of(answer) if re.search("(?i)blocked|action needed", answer) else ""
    label = r"(?m)^[*#]{{0,4}} ?({})\**:\**\s{{0,9}}"
    offered = re.search(label.format("(?i:options)") + r"(\S.*(?:\n(?:[-*]|\d+[.)]) .*)*)", prose)
    parts = re.split(r"\||(?:^|\n)(?:[-*]|\d+[.)]) ", offered[2]) if offered else []
    options = [part.strip() for part in parts if part.strip()][:MAX_OPTIONS]
    asked = [
        text.strip()
        for name, text in re.findall(label.format("(?i:blocked|action needed)") + r"(\S.*)", prose)
        if (name.isupper() or options or "?" in text) and not _NOTHING.fullmatch(text)
    ]
    return Question(asked[-1], options) if asked else None


def objects_in(answer: str) -> Iterator[dict[str, Any]]:
    """Models wrap JSON in prose."""
    position, decoder = 0, json.JSONDecoder()
    for _ in range(_MOST_OBJECTS):
        if (position := answer.find("{", position) + 1) == 0:
            break
        with suppress(ValueError, RecursionError):
            found, position = decoder.raw_decode(answer, position - 1)
            yield found


def addresses_in(text: str) -> list[str]:
    """Brackets belong to an address only in pairs, as Wikipedia has them."""
    found = re.findall(r"https?://(?:[^\s<>\"'`\]()|*]|\([\w%,-]{0,80}\))+", text)
    return list(dict.fromkeys(address.rstrip(".,;:!?") for address in found))
