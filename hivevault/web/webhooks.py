"""`POST /api/events/NAME`: events from other programs."""

import hashlib
import hmac
import sqlite3
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hivevault.automations import payloads, publishing
from hivevault.errors import Refusal
from hivevault.records.kept_hive import KeptHive
from hivevault.vault.absence import Away
from hivevault.vault.writing import Changed

SECRET = "HIVEVAULT_WEBHOOK_SECRET"
SHORTEST_SECRET = 16
_ID_HEADERS = ("idempotency-key", "x-event-id")
_LATER = {"Retry-After": "30"}


def route(kept: KeptHive, secret: str) -> Route:
    async def receive(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > payloads.MAX_BYTES:
                    return _refused(413, payloads.TOO_LARGE)
        except ClientDisconnect:
            return _refused(400, "The request was cut off.")
        return await run_in_threadpool(answer, request, bytes(body))

    def answer(request: Request, body: bytes) -> Response:
        if not (how := _authentication(request, body, secret.encode())):
            advice = f"Send `Authorization: Bearer` with the secret {SECRET}, or sign with it."
            return _refused(401, advice, {"WWW-Authenticate": "Bearer"})
        try:
            payload = payloads.parsed(body)
            # A signature covers only the body, so a replay could bring any id.
            event_id = (
                hashlib.sha256(body).hexdigest() if how == "signed" else _id_of(request, payload)
            )
            at = publishing.moment_of(
                request.query_params.get("at") or request.headers.get("x-event-time")
            )
            name = request.path_params["name"]
            errand = kept.submit(lambda hive: publishing.publish(hive, name, event_id, payload, at))
            outcome = errand.result()
        except publishing.Flooded as error:
            return _refused(429, str(error), _LATER)
        except (Away, Changed, OSError, sqlite3.Error):
            return _refused(503, "The vault cannot be written now. Send it again.", _LATER)
        except Refusal as error:
            return _refused(400, str(error))
        return JSONResponse(
            asdict(outcome), 202 if outcome.status in ("delivered", "pending") else 200
        )

    return Route("/api/events/{name}", receive, methods=["POST"])


def _authentication(request: Request, body: bytes, key: bytes) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), key):
        return "bearer"
    expected = b"sha256=" + hmac.new(key, body, "sha256").hexdigest().encode()
    given = request.headers.get("x-hub-signature-256", "").encode("latin-1")
    return "signed" if hmac.compare_digest(given, expected) else None


def _id_of(request: Request, payload: Any) -> str:
    own = payload.get("id") if isinstance(payload, dict) else None
    places = [*map(request.headers.get, _ID_HEADERS), request.query_params.get("id"), own]
    if (found := next((p for p in places if type(p) in (str, int) and p != ""), None)) is None:
        raise Refusal(
            "The event has no id. Send it in Idempotency-Key, in ?id= or as `id` in the JSON."
        )
    return str(found)


def _refused(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"status": "refused", "reason": reason}, status, headers)
