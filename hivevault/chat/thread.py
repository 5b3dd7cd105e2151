"""The form of a chat note: the person's text, and between it each answer with its two boxes."""

import re
from dataclasses import dataclass
from typing import Literal

from hivevault.records.run import Run
from hivevault.vault import markdown
from hivevault.vault.inert import JOINER
from hivevault.vault.links import wikilink
from hivevault.vault.names import safe_title, title_of

Rating = Literal["up", "down"]
THUMBS: dict[Rating, str] = {"up": "👍", "down": "👎"}
# By lines and not by Markdown's rules, under which an open fence in a message would hide it.
_ANSWER = re.compile(
    r"(?m)^> \[![a-z]+\][-+]? (?P<title>Queen Bee$|[^\n\[]* · copied$|[^\n\[]*"
    r"\[\[[^\n\]|]*?\b(?P<run>r-[0-9a-z]{10})(?:\|[^\n\]]*)?\]\].*)\n?"
    r"(?P<text>(?:>.*\n?)*)"
    r"(?P<boxes>(?:\s*^[-*+] \[.\] [👍👎].*\n?){0,2})"
)


@dataclass(frozen=True)
class Exchange:
    message: str
    answer: str
    run_id: str
    """Empty where hivevault itself answered, and in a copy."""
    ticked: frozenset[Rating]
    boxes: tuple[int, int]
    """Where they are in the body."""


@dataclass(frozen=True)
class Thread:
    body: str
    exchanges: list[Exchange]
    open_at: int
    """Where the text begins that has no answer yet."""

    @classmethod
    def of(cls, body: str) -> "Thread":
        exchanges, position = [], 0
        for found in _ANSWER.finditer(body):
            answer = re.sub(r"(?m)^> ?", "", found["text"]).replace(JOINER, "").strip()
            ticks = re.findall(r"\[[^ ]\] (.)", found["boxes"])
            ticked = frozenset(rating for rating, thumb in THUMBS.items() if thumb in ticks)
            message = body[position : found.start()].strip()
            exchanges.append(
                Exchange(message, answer, found["run"] or "", ticked, found.span("boxes"))
            )
            position = found.end()
        return cls(body, exchanges, position)

    @property
    def message(self) -> str:
        return self.body[self.open_at :].strip()

    @property
    def history(self) -> str:
        """For a copy: up to the last answer, without the runs and the boxes that rate them."""

        def unbound(found: re.Match[str]) -> str:
            if not found["run"]:
                return found[0]
            opening = found.string[found.start() : found.start("title")]
            who = found["title"].partition("[[")[0].rstrip(" ·")
            return f"{opening}{who} · copied\n{found['text']}"

        return _ANSWER.sub(unbound, self.body[: self.open_at])

    @property
    def open_fence(self) -> str:
        """What closes a code block that the person has left open, or nothing."""
        last = markdown.fences(f"{self.message}\n\nx")[-1:]
        return f"\n{last[0].markup}" if last and last[0].content.endswith("\nx") else ""

    def end_of(self, length: int) -> int | None:
        """Where the first `length` characters of the open message end, if that is a line's end."""
        end = self.body.index(self.message, self.open_at) + length
        rest_of_line = self.body[end:].partition("\n")[0]
        return None if rest_of_line.strip() else end + len(rest_of_line)


def answer_block(run: Run, answer: str) -> str:
    """`answer` is inert already."""
    is_accepted = run.verdict == "accepted"
    text = answer if is_accepted else f"**Not accepted.** {run.reason}\n\n{answer}"
    title = f"{safe_title(title_of(run.agent[2:-2]))} · {wikilink(run.title, 'run')}"
    quote = markdown.callout("quote" if is_accepted else "failure", title, text)
    return f"\n\n{quote}\n\n" + "".join(f"- [ ] {thumb}\n" for thumb in THUMBS.values())


def notice_block(text: str) -> str:
    return f"\n\n{markdown.callout('info', 'Queen Bee', text)}\n\n"


def reticked(boxes: str, rating: Rating | None) -> str:
    """What a person has written beside a box stays."""
    boxes = re.sub(r"(?m)^([-*+] )\[.\]", r"\1[ ]", boxes)
    if rating is None:
        return boxes
    ticked, found = re.subn(rf"\[ \](?= {THUMBS[rating]})", "[x]", boxes, count=1)
    return ticked if found else f"{boxes}\n- [x] {THUMBS[rating]}\n"
