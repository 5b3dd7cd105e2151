"""An agent's comments in a task. They are data, and no part of the person's brief."""

import re
import time

from hivevault.vault import markdown
from hivevault.vault.inert import JOINER, as_brief

_OPENING = "From the agent"
_COMMENT = re.compile(rf"(?m)\n?^> \[!quote\] {_OPENING} (.*)\n?((?:>.*\n?)*)")


def written(agent: str, text: str) -> str:
    title = f"{_OPENING} {as_brief(agent)}, {time.strftime('%Y-%m-%d %H:%M')}"
    return f"\n{markdown.callout('quote', title, as_brief(text))}\n"


def without(body: str) -> str:
    return _COMMENT.sub("", body) if _OPENING in body else body


def of(body: str) -> list[str]:
    found = _COMMENT.findall(body) if _OPENING in body else []
    return [f"{who}:\n{re.sub(r'(?m)^> ?', '', text)}".replace(JOINER, "") for who, text in found]
