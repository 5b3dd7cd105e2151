"""What a tool gives, as it goes on the wire."""

import json
from typing import Any

from hivevault.errors import Refusal
from hivevault.mcp.desk import Job, has_ended

_AGAIN = "It has not ended yet. Call await_subagent with this job_id."


def of(data: dict[str, Any], *, is_error: bool = False) -> dict[str, Any]:
    text = sendable(json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str))
    return {"content": _content(text), "structuredContent": json.loads(text), "isError": is_error}


def of_refusal(refusal: Refusal) -> dict[str, Any]:
    return {"content": _content(sendable(str(refusal))), "isError": True}


def of_wait(job: Job) -> dict[str, Any]:
    return of(job if has_ended(job) else job | {"next": _AGAIN}, is_error=job["status"] == "failed")


def sendable(text: str) -> str:
    """A file's name need not be text, and half a character would end the connection."""
    return text.encode(errors="replace").decode()


def _content(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}]
