"""An event's payload, from its sender's bytes to the body of its note."""

import json
from typing import Any

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.sync.terms import Terms
from hivevault.vault import data_block

MAX_BYTES = 256 * wording.KB
_DEEPEST = 32
TOO_LARGE = f"The payload is over the limit of {wording.size(MAX_BYTES)}. Send a link to the rest."


def parsed(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise Refusal(TOO_LARGE)
    try:
        payload = json.loads(data, parse_constant=_refuse) if data.strip() else {}
        _check_depth(payload, 0)
    except RecursionError:
        raise Refusal(f"The payload is nested more than {_DEEPEST} deep. Flatten it.") from None
    except ValueError as error:
        raise Refusal(f"The payload is not JSON: {error}.") from None
    return payload


def as_body(hive: Hive, payload: Any) -> str:
    scanner = Terms.of(hive).scanner()

    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {redacted(key): redacted(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(redacted, value))
        return scanner.redacted(value) if isinstance(value, str) else value

    return data_block.written(redacted(payload)) + "\n"


def _check_depth(value: Any, depth: int) -> None:
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_depth(inner, depth + 1)


def _refuse(word: str) -> None:
    raise ValueError(f"it has {word}")
