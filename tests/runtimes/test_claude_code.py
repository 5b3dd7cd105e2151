"""The real Claude Code, sandboxed, against a scripted model in a loopback-only network."""

import json
import os
import subprocess
import sys
import time

import pytest

from hivevault.host.processes import Finished
from hivevault.runtimes import RUNTIMES
from tests.support import model_server
from tests.support.sandboxing import needs_bubblewrap
from tests.support.user import note_text

PRIVATE_COPY = os.environ.get("HIVEVAULT_TEST_CLAUDE")
KEY = "dummy-api-key-for-tests"
WORK = {
    "shell": "echo Total 5 > report.md; env; cat $CLAUDE_CONFIG_DIR/.cred*",
    "answer": "I wrote it.",
}


class Claude:
    def __init__(self, user):
        self.user = user
        self.log = user.folder / "requests.jsonl"
        self.login_file = user.home / ".claude/.credentials.json"
        user.env["PATH"] += f":{PRIVATE_COPY}"
        user.task(deliverables=["report.md"], checks=["grep Total report.md"], timeout="60s")

    def agent(self, *env):
        text = note_text(
            "Be brief.", runtime="claude-code", model="haiku", env=["ANTHROPIC_BASE_URL", *env]
        )
        self.user.write("Hive/Agents/Claude.md", text)

    def log_in(self, seconds_left):
        login = {"accessToken": "dummy-access-token", "refreshToken": "dummy-refresh-token"}
        login |= {"expiresAt": int(time.time() + seconds_left) * 1000, "scopes": ["user:inference"]}
        self.login_file.parent.mkdir()
        self.login_file.write_text(json.dumps({"claudeAiOauth": login, "mcpOAuth": "PRIVATE"}))
        self.login_file.with_name("CLAUDE.md").write_text("PRIVATE")

    def run(self, script):
        isolated = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        isolated += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        served = [sys.executable, model_server.__file__, json.dumps(script), self.log]
        self.user.run("run", through=[*isolated, *served])
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture
def claude(user):
    if not PRIVATE_COPY:
        pytest.skip("needs HIVEVAULT_TEST_CLAUDE: the bin folder of a private Claude Code install")
    return Claude(user)


@needs_bubblewrap
def test_on_an_api_key(claude, user):
    user.env["ANTHROPIC_API_KEY"] = KEY
    claude.agent("ANTHROPIC_API_KEY")

    requests = claude.run({**WORK, "answer": f"I wrote it with {KEY}."})

    (run,) = user.runs()
    assert (user.status(), user.deliverable("report.md").read_text()) == ("done", "Total 5\n")
    assert user.answer() == "I wrote it with [redacted ANTHROPIC_API_KEY]."
    assert (run["tokens"], run["cost"] > 0) == (2100, True)
    assert "echo Total 5" in user.records("Runs")[0].read_text()
    assert requests[0]["headers"]["x-api-key"] == KEY
    assert "haiku" in requests[0]["body"]["model"]
    assert "# Task: Report" in json.dumps(requests[0]["body"])
    assert KEY.encode() not in user.everything_stored()


@needs_bubblewrap
def test_a_subscription_is_lent_without_the_refresh_token_or_an_unnamed_key(claude, user):
    user.env["ANTHROPIC_API_KEY"] = KEY
    claude.agent()
    claude.log_in(seconds_left=8 * 3600)

    requests = claude.run(WORK)

    assert user.status() == "done"
    assert {request["headers"]["authorization"] for request in requests} == {
        "Bearer dummy-access-token"
    }
    assert not any(unseen in json.dumps(requests) for unseen in (KEY, "PRIVATE", "refresh-token"))


@needs_bubblewrap
def test_a_login_that_would_expire_is_renewed_first_and_saved(claude, user):
    certificate = user.folder / "certificate.pem"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"),
            *("-addext", "subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com"),
            *("-keyout", certificate, "-out", certificate),
        ],
        check=True,
        capture_output=True,
    )
    user.env["NODE_EXTRA_CA_CERTS"] = str(certificate)
    claude.agent()
    claude.log_in(seconds_left=400)

    renewal, *requests = claude.run({**WORK, "certificate": str(certificate)})

    saved = json.loads(claude.login_file.read_text())
    assert user.status() == "done"
    assert renewal["body"]["refresh_token"] == "dummy-refresh-token"
    assert [r["headers"]["authorization"] for r in requests] == ["Bearer renewed-access-token"] * 2
    assert saved["claudeAiOauth"]["refreshToken"] == "renewed-refresh-token"
    assert saved["mcpOAuth"] == "PRIVATE"


@needs_bubblewrap
def test_a_setup_token_stored_by_login_is_used(claude, user, checkout):
    user.env |= {
        "PYTHON_KEYRING_BACKEND": "tests.support.file_keyring.Keyring",
        "PYTHONPATH": str(checkout),
    }
    claude.agent()
    user.env["ANTHROPIC_BASE_URL"] = "http://127.0.0.1"
    assert "hivevault login" in user.run("why", "Report").stdout
    user.run("login", input="n\ndummy-setup-token\n", start_new_session=True)

    requests = claude.run(WORK)

    assert user.status() == "done"
    assert requests[0]["headers"]["authorization"] == "Bearer dummy-setup-token"


@needs_bubblewrap
@pytest.mark.parametrize(("check", "verdict"), [("true", "accepted"), ("false", "rejected")])
def test_a_claim_is_held_to_what_claude_code_was_seen_to_run(claude, user, check, verdict):
    user.env["ANTHROPIC_API_KEY"] = KEY
    claude.agent("ANTHROPIC_API_KEY")
    user.task(max_attempts=1)
    shell = f"echo {check} > test.sh; sh test.sh"
    claude.run({"shell": shell, "answer": "I ran `sh test.sh`, and all the tests pass."})
    assert user.properties()["verdict"] == verdict


@needs_bubblewrap
def test_saying_done_without_the_file_is_caught(claude, user):
    user.env["ANTHROPIC_API_KEY"] = KEY
    claude.agent("ANTHROPIC_API_KEY")
    requests = claude.run({"answer": "DONE. report.md is ready."})
    assert user.properties()["verdict"] == "needs-evidence"
    assert "report.md is missing" in json.dumps(requests[-1]["body"])


@needs_bubblewrap
@pytest.mark.parametrize(
    ("status", "kind", "message", "told"),
    [
        (401, "authentication_error", "invalid x-api-key", "could not log in"),
        (429, "rate_limit_error", "slow down", "usage limit"),
        (400, "invalid_request_error", "Your credit balance is too low", "out of credit"),
    ],
)
def test_account_trouble_is_told_apart_and_not_retried(claude, user, status, kind, message, told):
    user.env["ANTHROPIC_API_KEY"] = KEY
    claude.agent("ANTHROPIC_API_KEY")
    claude.run({"status": status, "error": {"type": kind, "message": message}})
    assert told in user.properties()["waiting_on"]
    assert [run["status"] for run in user.runs()] == ["failed"]


def test_login_on_a_machine_without_a_keyring_says_what_to_do(user):
    said = user.run("login", input="dummy-token\n", code=1, start_new_session=True)
    assert "Export it" in said.stderr


@pytest.mark.parametrize(
    "output",
    [b"", b"{broken\n[1]\n" + b'{"a":' * 9999, b'{"type":"assistant","message":{"content":[7]}}'],
    ids=["empty", "not json", "odd shapes"],
)
def test_output_without_a_result_is_a_crash_even_with_exit_0(output):
    report = RUNTIMES["claude-code"].report(Finished("exited", 0, output, b"", 1))
    assert report.failure.kind == "crash"
