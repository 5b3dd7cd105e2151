import base64
import time

from hivevault.host.redaction import Redactor
from tests.support.user import WAIT, until

SECRET = "sk-test-8f3kQ/zL0+pWx7Rm2"


def test_a_secret_reaches_neither_the_vault_nor_git(user):
    user.env |= {"API_KEY": SECRET, "NODE_ENV": "production"}
    leak = 'echo "key $API_KEY in $NODE_ENV"'
    padding = "head -c 24990 /dev/zero | tr '\\0' x"
    user.agent(
        f"{padding}; {leak}; {leak} >&2; {leak} > out.md; {leak} > loose; yes | head -c 200000",
        env=["API_KEY", "NODE_ENV"],
    )
    user.task(deliverables=["out.md"], checks=["cat loose out.md", "grep redacted out.md"])

    said = user.run("run")

    assert user.status() == "done"
    assert user.deliverable("out.md").read_text() == "key [redacted API_KEY] in production\n"
    assert SECRET[:6].encode() not in user.everything_stored() + said.stdout.encode()
    user.run("verify")


def test_a_secret_in_a_file_name_is_not_delivered(user):
    user.env["API_KEY"] = "sk-test-plain-value"
    user.agent('mkdir -p out; ln -sf x "out/$API_KEY.l"; touch "out/$API_KEY"', env=["API_KEY"])
    user.task(deliverables=["out"], max_attempts=1)
    user.run("run")
    assert user.status() == "needs-you"
    assert b"plain-value" not in user.everything_stored()


def test_encoded_forms_are_redacted_wherever_they_start():
    redactor = Redactor({"KEY": SECRET})
    for prefix in ("", "a", "ab", "user:"):
        assert b"[redacted KEY]" in redactor.data(base64.b64encode(f"{prefix}{SECRET}!".encode()))
    assert redactor.text("?k=sk-test-8f3kQ%2FzL0%2BpWx7Rm2") == "?k=[redacted KEY]"


def test_an_agent_waits_for_a_variable_that_is_not_set(user):
    user.agent("true", env=["API_KEY"])
    user.task()
    assert "API_KEY is not set" in user.run("run").stdout
    assert user.status() == "ready"


def test_a_secret_inside_an_archive_is_not_delivered(user):
    user.env["API_KEY"] = SECRET
    user.agent("env | gzip | gzip > out.gz", env=["API_KEY"])
    user.task(deliverables=["out.gz"], max_attempts=1)
    user.run("run")
    assert "holds a secret" in user.properties()["waiting_on"]
    assert not (user.vault / "Hive/Deliverables").exists()


def test_a_retry_by_another_agent_does_not_get_the_first_ones_workspace(user):
    user.env["API_KEY"] = SECRET
    user.agent(f"echo $API_KEY > kept; {WAIT}; exit 1", env=["API_KEY"])
    user.agent("cat kept; touch out", name="Bo")
    user.task(assignee="Ada", deliverables=["out"])
    user.watch()
    until(user.sleepers)
    user.edit(user.file_of("Report"), "Ada", "Bo")
    time.sleep(0.3)
    user.release()
    user.await_status("done")
    assert SECRET.encode() not in user.everything_stored()
