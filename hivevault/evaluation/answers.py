"""What an answer alone tells: the quick checks, and the lines that speak to hivevault."""

import re
from dataclasses import dataclass

from hivevault import wording
from hivevault.evaluation.gates import Gate
from hivevault.host import processes
from hivevault.runs.execution import Work
from hivevault.vault import markdown

THINNEST = 24
MAX_OPTIONS = 10
_REFUSAL = re.compile(
    r"(?i)(?:(?:i'm |i am )?sorry|unfortunately|as an ai[^,]{0,30})?[,. ]*(?:but )?"
    r"(?:i (?:can't|cannot|can not|won't|will not|refuse)"
    r"|(?:i'm |i am |i was )?(?:unable|not able))"
    r"\b.{0,180}"
)


@dataclass(frozen=True)
class Question:
    text: str
    options: list[str]


def quick_check(work: Work, timeout: float, *, has_other_evidence: bool) -> Gate | None:
    """None if it passes. Few words are enough where files or checks will show the work."""
    process, failure, answer = work.process, work.report.failure, work.report.answer
    if failure and process.ending == "exited":
        finding = f"The agent failed: {wording.one_line(failure.detail).rstrip('.')}."
    elif not process.succeeded:
        how = processes.describe(process.ending, process.exit_code, timeout)
        last_words = process.output.rpartition("\n")[2] if process.ending == "exited" else ""
        finding = f"The agent {how}{': ' if last_words else ''}{wording.one_line(last_words)}."
    elif _REFUSAL.fullmatch(answer.replace("\u2019", "'")):
        finding = f"The agent only refused: {answer}"
    elif len(answer) < THINNEST and not has_other_evidence:
        finding = (
            f"The agent gave {'next to ' if answer else ''}no answer, and nothing else to check."
        )
    else:
        return None
    return Gate("answer", "rejected", finding)


def prose_of(answer: str) -> str:
    fenced = markdown.fenced_lines(answer)
    return "\n".join(line for n, line in enumerate(answer.split("\n")) if n not in fenced)


def lines_led_by(label: str, answer: str) -> list[str]:
    """What follows `LABEL:` on each such line, also where a model made it bold or a list item."""
    if not re.search(label, answer):
        return []
    found = re.findall(rf"(?m)^[-*# ]{{0,6}}(?:{label})\**:\**[ \t]*(\S.*)", prose_of(answer))
    return [line.strip() for line in found]


def question_in(answer: str) -> Question | None:
    asked = lines_led_by("BLOCKED|ACTION NEEDED", answer)
    options = [part.strip() for line in lines_led_by("OPTIONS", answer) for part in line.split("|")]
    return Question(asked[-1], list(filter(None, options))[:MAX_OPTIONS]) if asked else None


def addresses_in(text: str) -> list[str]:
    found = re.findall(r"https?://[^\s<>\"'`\])|*]+", text)
    return list(dict.fromkeys(address.rstrip(".,;:!?") for address in found))
