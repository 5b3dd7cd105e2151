"""Each CLI that the tests install, from a task note to its receipt, through `hivevault run`."""

import json

import pytest

from tests.runtimes.harness import KEY, Bench
from tests.runtimes.profiles import claude_code, codex, opencode
from tests.support import model_server
from tests.support.user import note_text, reports

PROFILES = [claude_code.PROFILE, codex.PROFILE, opencode.PROFILE]


def run(bench, *replies):
    user, log = bench.user, bench.user.folder / "requests.json"
    bench.require_live()
    agent = note_text("Be brief.", runtime=bench.profile.runtime, **bench.profile.agent)
    user.write("Hive/Agents/Ada.md", agent)
    server = model_server.isolated("tests.support.model_server")
    user.run("run", through=[*server, json.dumps({"replies": replies}), log])
    return json.loads(log.read_text())


@pytest.mark.parametrize("profile", PROFILES, ids=lambda profile: profile.runtime)
def test_a_task_is_done_metered_and_free_of_the_key(user, profile):
    user.task(deliverables=["report.md"], checks=["grep Total report.md"])
    work = {"shell": "echo Total 5 > report.md; env"}

    requests = run(Bench(profile, user), work, {"say": f"I wrote it with {KEY}."})

    (record,) = user.runs()
    assert (user.status(), user.deliverable("report.md").read_text()) == ("done", "Total 5\n")
    assert user.answer() == f"I wrote it with [redacted {profile.agent['env'][0]}]."
    assert (record["tokens"], record["cost"] > 0) == (2500, True)
    assert "echo Total 5" in user.records("Runs")[0].read_text()
    assert KEY in json.dumps(requests[0]["headers"])
    assert requests[0]["body"]["model"] in profile.agent["model"]
    assert "# Task: Report" in json.dumps(requests[0]["body"])
    assert KEY.encode() not in user.everything_stored()


@pytest.mark.parametrize(("check", "verdict"), [("true", "accepted"), ("false", "rejected")])
def test_a_claim_is_held_to_what_the_agent_was_seen_to_run(user, check, verdict):
    user.task(max_attempts=1)
    work = {"shell": f"echo {check} > test.sh; sh test.sh"}
    claim = {"say": "I ran `sh test.sh`, and all the tests pass."}
    run(Bench(claude_code.PROFILE, user), work, claim)
    assert user.properties()["verdict"] == verdict


def test_claude_code_creates_a_task_and_hears_only_the_answer_of_a_subagent(user):
    user.settings(max_runs=1)
    user.task(assignee="[[Ada]]")
    steps = "echo Looking behind the barn >&2"
    user.agent(f"{steps}; {reports(cost=0.25)}; echo There are 14 geese.", "Bo")
    create = {"action": "create", "title": "Mend the fence", "body": "The geese get out."}

    requests = run(
        Bench(claude_code.PROFILE, user),
        {"hive": "work_board", "arguments": create},
        {"hive": "run_subagent", "arguments": {"task": "Count the geese."}},
        {"say": "I counted them, and noted the fence."},
    )

    made, heard = user.properties("Mend the fence"), json.dumps(requests[-1]["body"])
    assert (user.status(), made["started_by"]) == ("done", "Ada")
    assert "The geese get out." in user.file_of("Mend the fence").read_text()
    assert "There are 14 geese" in heard and "behind the barn" not in heard
    (row,) = (row for row in user.ledger() if "Bo" in row["Agent"])
    assert (float(row["Cost"]), row["Task"].split()[0]) == (0.25, user.properties()["id"])


def test_saying_done_without_the_file_is_caught(user):
    user.task(deliverables=["report.md"], max_attempts=2)
    requests = run(Bench(claude_code.PROFILE, user), {"say": "DONE. report.md is ready."})
    assert user.properties()["verdict"] == "needs-evidence"
    assert "report.md is missing" in json.dumps(requests[-1]["body"])
