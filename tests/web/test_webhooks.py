"""Events arrive over HTTP, from those who have the secret."""

import hmac
import http.client
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.automations import automation, tasks_of
from tests.support.user import COMMAND

SECRET = "a-long-secret-for-the-test"
BEARER = {"Authorization": f"Bearer {SECRET}"}


@pytest.fixture
def post(user):
    automation(user, enabled=True, event="lead.created")
    user.run("secret", "set", "HIVEVAULT_WEBHOOK_SECRET", "--file", input=SECRET)
    options = {"cwd": user.vault, "env": user.env, "text": True, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [COMMAND, "serve", "--port", "0"], stderr=subprocess.STDOUT, **options
    ) as server:
        address = server.stdout.readline().strip().removeprefix("serving http://")

        def send(body, headers=BEARER, path="lead.created"):
            connection = http.client.HTTPConnection(address, timeout=20)
            connection.request("POST", f"/api/events/{path}", body, headers)
            response = connection.getresponse()
            return response.status, json.load(response)["status"]

        yield send
        server.terminate()
        assert "Traceback" not in server.stdout.read()


def test_only_the_secret_opens_it_and_retries_make_one_task(user, post):
    body = b'{"id": 7}'
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"X-Hub-Signature-256": "sha256=é"}):
        assert post(body, headers) == (401, "refused")
    assert not tasks_of(user)
    with ThreadPoolExecutor(8) as senders:
        answers = sorted(senders.map(post, [body] * 8))
    assert answers == [(200, "duplicate")] * 7 + [(202, "delivered")]
    assert user.json("event", "publish", "lead.created", "--id", "7")["status"] == "duplicate"
    assert post(b"", BEARER | {"Idempotency-Key": "8"}) == (202, "delivered")
    signed = {
        "X-Hub-Signature-256": "sha256=" + hmac.new(SECRET.encode(), b"[1]", "sha256").hexdigest()
    }
    assert post(b"[1]", signed) == (202, "delivered")
    assert post(b"[1]", signed, "lead.created?id=replayed") == (200, "duplicate")
    assert post(b"[2]", signed) == (401, "refused")
    assert len(tasks_of(user)) == 3


def test_what_cannot_be_taken_is_answered_with_its_cause(user, post):
    assert post(b"{}") == (400, "refused")
    assert post(b"nonsense", path="lead.created?id=1") == (400, "refused")
    assert post(b" " * 300_000) == (413, "refused")
    assert post(b"{}", path="lead.created?id=1&at=1000") == (200, "stale")
    (user.vault / "Hive").rename(user.vault / "Gone")
    assert post(b'{"id": 1}') == (503, "refused")
    (user.vault / "Gone").rename(user.vault / "Hive")
    assert not tasks_of(user)


def test_it_does_not_start_without_a_secret(user):
    assert "secret set" in user.run("serve", "--port", "0", code=1).stderr
