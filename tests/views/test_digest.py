import math
import os
import shlex
import time
from datetime import UTC, datetime, timedelta

import pytest

from hivevault.board.survey import Survey
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.views import digest_results
from tests.support.pages import HOSTILE, HOSTILE_TITLES, assert_is_only_text, links_of, sections_of
from tests.support.user import ANSWER, WAIT, note_text, properties_of, reports, until


@pytest.fixture(autouse=True)
def at_noon(user):
    user.env["TZ"] = f"XXX{datetime.now(UTC).hour - 12:+}"


def digests(user):
    return sorted(user.vault.glob("Hive/Views/Digests/*"))


def from_last_night(file):
    os.utime(file, (time.time() - 12 * 3600,) * 2)


def earlier_digest(user, machine="desk"):
    ended = (datetime.now(UTC) - timedelta(3)).replace(microsecond=0)
    text = note_text(until=ended.isoformat(), machine=machine)
    user.write(f"Hive/Views/Digests/{ended:%Y-%m-%d}.md", text)
    return ended


def after_a_night(user):
    """Does the work, and then lets the digest fall due."""
    user.settings(digest_at="never")
    user.run("run")
    assert not digests(user)
    time.sleep(1)  # A digest ends on a whole second.
    from_last_night(user.task("Idea", status="ideas"))
    user.settings()
    user.run("run")
    (digest,) = digests(user)
    return digest


def test_it_says_what_was_accepted_rejected_and_spent_and_is_written_once(user):
    user.agent(f"echo Total > out.md; {reports(cost=0.25, output_tokens=10)}")
    user.reviewer(before=reports(cost=0.5))
    user.task(deliverables=["out.md"], review=True)
    user.task("Fails", checks=["test -e missing"], max_attempts=2)
    digest = after_a_night(user)

    page = sections_of(digest)
    assert "1 task accepted, 1 not." in page[""]
    assert f"${user.charged():.2f} charged for {len(user.ledger())} runs and 30 tokens" in page[""]
    assert list(links_of(user.vault, page["Accepted"])) == ["Report", "receipt", "out.md"]
    assert "rejected on attempt 2" in page["Not accepted"] and "missing" in page["Not accepted"]
    assert "Fails" in links_of(user.vault, page["Needs you"])
    assert digest in links_of(user.vault, (user.vault / "Hive/Home.md").read_text()).values()

    written = digest.read_bytes()
    user.task("Later", checks=["true"])
    user.run("run")
    before = user.snapshot()
    assert user.json("digest")["accepted"]["count"] == 2
    assert "2 tasks accepted, 1 not." in user.run("digest").stdout
    assert (digest.read_bytes(), user.snapshot()) == (written, before)

    digest.unlink()
    user.run("run")
    assert not digests(user)


def test_a_vault_that_had_no_task_at_that_time_gets_none(user):
    user.agent(ANSWER)
    user.task()
    user.run("run")
    assert (user.status(), digests(user)) == ("done", [])


def test_the_watcher_writes_it_when_the_time_comes(user):
    ahead = int(7 * 3600 - time.time() - 3) % 86400
    user.env["TZ"] = f"XXX-{ahead // 3600}:{ahead // 60 % 60}:{ahead % 60}"
    from_last_night(user.task(status="ideas"))
    user.watch()
    (digest,) = until(lambda: digests(user))
    assert "No task ran. None was ready.\n- Nothing was spent." in digest.read_text()
    assert " 07:00.\n" in digest.read_text()


def test_after_days_of_sleep_one_digest_covers_them_all(user):
    ended = earlier_digest(user)
    user.agent(WAIT)
    user.task()
    user.watch()
    (digest,) = until(lambda: digests(user)[1:])
    assert datetime.fromisoformat(str(properties_of(digest)["since"])) == ended
    assert "No task ran. hivevault was not running" in digest.read_text()


def test_only_one_machine_writes_it(user):
    earlier_digest(user, machine="laptop")
    from_last_night(user.task(status="ideas"))
    user.run("run")
    assert len(digests(user)) == 1

    ended = (datetime.now(UTC) - timedelta(1)).isoformat(timespec="seconds")
    run = {"id": "r-1", "status": "cancelled", "task_id": "t-1", "number": 1, "attempt": 1}
    user.write("Hive/Runs/Run.md", note_text(**run, machine="desk", finished=ended))
    user.run("run")
    assert properties_of(digests(user)[1])["machine"] == "desk"


@pytest.mark.parametrize(
    ("settings", "agent", "cause"),
    [
        ({"daily_runs": 0}, "command: x", "`daily_runs` of 0 runs"),
        ({"stopped": True}, "command: x", "Everything is stopped"),
        ({}, "runtime: codex", "Ada cannot run"),
    ],
)
def test_it_says_what_held_the_work_back(user, settings, agent, cause):
    user.settings(**settings)
    user.write("Hive/Agents/Ada.md", f"---\n{agent}\n---\n")
    for title in "ABC":
        user.task(title)
    digest = user.json("digest")
    (item,) = digest["waiting"]["items"]
    assert digest["why_nothing_ran"] == "Those that are ready have to wait."
    assert cause in item["text"] and "The same goes for 2 others" in item["text"]


def test_since_takes_a_span_or_a_date(user):
    ended = (datetime.now(UTC) - timedelta(3)).isoformat(timespec="seconds")
    run = {"id": "r-1", "status": "failed", "task_id": "t-1", "number": 1, "attempt": 1}
    user.write("Hive/Runs/Run.md", note_text(**run, task="[[Gone]]", finished=ended, cost=2))
    assert user.json("digest")["spent"]["cost"] == 0
    assert user.json("digest", "--since", "4d")["spent"]["cost"] == 2
    assert "Gone  failed." in user.run("digest", "--since", "2020-01-01").stdout
    for typed in ("soon", "2999-01-01"):
        assert "a past date" in user.run("digest", "--since", typed, code=2).stderr


def test_hostile_titles_and_reasons_stay_text(user):
    user.agent(f"echo BLOCKED: {shlex.quote(HOSTILE)}")
    user.agent(ANSWER, name="Bob")
    user.task(assignee="Ada")
    for title in HOSTILE_TITLES:
        user.task(title, assignee="Bob", checks=[f"false {shlex.quote(HOSTILE)}"], max_attempts=1)
    digest = after_a_night(user)
    assert_is_only_text(digest)
    assert "Answer" in links_of(user.vault, digest.read_text())
    assert len(sections_of(digest)["Not accepted"].splitlines()) == len(HOSTILE_TITLES)


def test_only_a_receipt_that_verifies_is_called_accepted(user, monkeypatch):
    user.agent("echo Total > out.md")
    user.task(deliverables=["out.md"])
    user.task("Fails", checks=["false"], max_attempts=1)
    user.run("run")
    user.edit(user.receipts("Fails")[0], "verdict: rejected", "verdict: accepted")
    user.edit(user.file_of("Fails"), "verdict: rejected", "verdict: accepted")
    user.edit(user.file_of("Fails"), "status: needs-you", "status: archived")
    user.task("Typed", status="archived", verdict="accepted")

    digest = user.json("digest")
    assert [item["title"] for item in digest["accepted"]["items"]] == ["Report"]
    assert "1 file delivered" in digest["accepted"]["items"][0]["text"]
    assert "`verdict` was altered" in digest["unverified"]["items"][0]["text"]
    assert {e["title"] for e in user.json("history") if "unverified" in e} == {"Fails", "Typed"}
    user.run("run")
    history = (user.vault / "Hive/Views/Work History.md").read_text()
    assert (history.count("**Done**"), history.count("**Unverified**")) == (1, 2)

    monkeypatch.setenv("HIVEVAULT_HOME", user.env["HIVEVAULT_HOME"])
    monkeypatch.setattr(digest_results, "MOST_VERIFIED", 0)
    with Hive(user.vault, Machine.here()) as hive:
        lists = digest_results.results(Survey(hive), [], 0, math.inf)
    assert (lists["accepted"].total, lists["unverified"].total) == (0, 2)

    user.deliverable("out.md").write_text("Another total")
    assert "0 tasks accepted, 0 not, 2 unverified." in user.run("digest").stdout
