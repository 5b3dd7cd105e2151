"""Opens a receipt's seal, wherever the receipt is: in a vault or in a proof pack."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hivevault.evaluation.deliverables import prose_digest
from hivevault.evaluation.envelope import Envelope

Predicate = dict[str, Any]

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:hivevault:receipt:v1"
SEAL_CALLOUT = "> [!abstract]- Signed statement"
_SEAL = re.compile(rf"{re.escape(SEAL_CALLOUT)}\s*>\s*```json\s*>\s*(\{{.*\}})\s*>\s*```")


class Broken(Exception):
    """Nothing in the receipt can be believed."""


class Opened(NamedTuple):
    signer: str
    predicate: Predicate | None
    """None if a later version of hivevault wrote it."""
    alterations: list[str]


def open_seal(properties: Mapping[str, Any], body: str, public_keys: Iterable[str]) -> Opened:
    # The last one: an agent's quoted answer may imitate a seal.
    seal = _SEAL.match(body, body.rfind(f"\n{SEAL_CALLOUT}") + 1)
    try:
        envelope = Envelope.parse(seal[1] if seal else "")
    except ValueError:
        raise Broken("The receipt's signed statement is missing or damaged.") from None
    signer = envelope.signer(public_keys)
    if not seal or signer is None:
        raise Broken("The receipt's signature fits no known key: it was altered or forged.")
    try:
        statement = json.loads(envelope.payload)
        predicate = statement["predicate"] if statement["predicateType"] == PREDICATE_TYPE else None
        signed, digest = (
            (predicate["properties"], predicate["prose_sha256"]) if predicate else ({}, "")
        )
        alterations = [
            f"The receipt's `{name}` was altered: it was signed as {value or 'unset'}."
            for name, value in signed.items()
            if properties.get(name) != value
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Broken("The receipt's signed statement is not one of hivevault's.") from None
    if predicate and prose_digest(body[: seal.start()] + body[seal.end() :]) != digest:
        alterations.append("The receipt's text was altered after it was signed.")
    return Opened(signer, predicate, alterations)
