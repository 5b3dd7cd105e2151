"""An in-toto Statement in a DSSE envelope, on one line of JSON."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from hivevault.host.keys import Keys, is_signed_by

PAYLOAD_TYPE = "application/vnd.in-toto+json"


def seal(statement: dict[str, Any], keys: Keys) -> str:
    payload = json.dumps(statement, separators=(",", ":")).encode()
    signature = {
        "keyid": sha256(keys.public.encode()).hexdigest(),
        "sig": b64encode(keys.sign(_signed_bytes(payload))).decode(),
    }
    encoded = b64encode(payload).decode()
    return json.dumps({"payloadType": PAYLOAD_TYPE, "payload": encoded, "signatures": [signature]})


@dataclass(frozen=True)
class Envelope:
    payload: bytes
    signature: bytes

    @classmethod
    def parse(cls, line: str) -> "Envelope":
        """Raises ValueError for anything but an envelope of ours."""
        try:
            fields = json.loads(line)
            if fields["payloadType"] != PAYLOAD_TYPE:
                raise ValueError("another payload type")
            parts = fields["payload"], fields["signatures"][0]["sig"]
            return cls(*(b64decode(part, validate=True) for part in parts))
        except (LookupError, TypeError, RecursionError) as error:
            raise ValueError("not an envelope") from error

    def signer(self, public_keys: Iterable[str]) -> str | None:
        """Each key is tried: the key id in an envelope is an unsigned hint."""
        message = _signed_bytes(self.payload)
        return next((k for k in public_keys if is_signed_by(k, message, self.signature)), None)


def _signed_bytes(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)
