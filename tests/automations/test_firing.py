"""An automation makes ordinary tasks, on time and once."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.automations import automation, make_due, tasks_of
from tests.support.user import ANSWER, WAIT, properties_of, until


def test_a_new_one_is_off_and_shows_its_next_times(user):
    user.agent(ANSWER)
    file = automation(user, schedule="weekdays 8am", timezone="europe/berlin")
    user.run("run")
    written = properties_of(file)
    assert written["understood_as"].startswith("Off until you tick enabled: Weekdays at 08:00")
    times = [datetime.fromisoformat(str(text)) for text in written["next_runs"]]
    assert [(t.hour, t.weekday() < 5) for t in times] == [(8, True)] * 5
    assert not tasks_of(user)
    before = user.snapshot()
    user.run("run")
    assert user.snapshot() == before
    assert "It is off" in user.run("why", "Brief").stdout


def test_a_firing_is_a_task_with_the_contract_and_a_receipt(user):
    user.agent("cat > out.md; echo I wrote the brief down.", name="Bo")
    user.agent("exit 1")
    user.write("Hive/Skills/tidy/SKILL.md", "Keep it tidy.")
    contract = {"deliverables": ["out.md"], "checks": ["grep -q tidy out.md"]}
    make_due(user, automation(user, enabled=True, assignee="Bo", skills=["tidy"], **contract))
    user.run("run")
    (task,) = tasks_of(user)
    assert (task["status"], task["verdict"], task["checks"]) == (
        "done",
        "accepted",
        contract["checks"],
    )
    assert [run["verdict"] for run in user.runs()] == ["accepted"]
    user.run("verify")
    assert [t["verdict"] for t in user.json("automation", "history", "Brief")] == ["accepted"]


def test_after_a_long_sleep_it_catches_up_once(user):
    user.agent(ANSWER)
    file = automation(user, enabled=True)
    make_due(user, file, days=40)
    user.run("run")
    user.run("run")
    (task,) = tasks_of(user)
    assert datetime.now(UTC) - datetime.fromisoformat(task["fired_at"]) < timedelta(1)
    assert datetime.fromisoformat(str(properties_of(file)["next_runs"][0])) > datetime.now(UTC)


def test_it_does_not_overlap_itself(user):
    user.agent(f"{WAIT}; {ANSWER}")
    automation(user, enabled=True, schedule="every 1s")
    user.watch()
    until(lambda: user.statuses()["working"])
    time.sleep(2.2)
    assert len(tasks_of(user)) == 1
    assert "does not overlap" in user.run("automation", "run", "Brief", code=1).stderr
    user.release()
    until(lambda: len(tasks_of(user)) == 2)


def test_one_pass_ends_though_the_schedule_is_faster_than_the_work(user):
    user.agent(f"sleep 1.2; {ANSWER}")
    make_due(user, automation(user, enabled=True, schedule="every 1s"))
    user.run("run", timeout=20)
    assert len(tasks_of(user)) == 1


def test_what_is_missed_while_paused_is_not_made_up_for(user):
    user.agent(ANSWER)
    make_due(user, automation(user, enabled=True))
    user.run("automation", "pause", "Brief")
    user.run("run")
    assert user.json("automation", "resume", "Brief")["enabled"]
    user.run("run")
    assert not tasks_of(user)


def test_a_changed_schedule_counts_at_once(user):
    file = automation(user, enabled=True, schedule="@yearly")
    user.run("run")
    user.edit(file, '"@yearly"', "hourly")
    user.run("run")
    first = datetime.fromisoformat(str(properties_of(file)["next_runs"][0]))
    assert first - datetime.now(UTC) <= timedelta(hours=1)


def test_a_clock_that_was_far_ahead_does_not_silence_it(user):
    file = automation(user, enabled=True)
    make_due(user, file, days=-400)
    user.run("run")
    first = datetime.fromisoformat(str(properties_of(file)["next_runs"][0]))
    assert first - datetime.now(UTC) <= timedelta(1)


def test_run_now_fires_once_while_it_is_off_and_recent_results_are_offered(user):
    user.agent("cat > brief.txt; echo The figure is $RANDOM$$ or [[Secret]] today.")
    user.write("Secret.md", "the private plan")
    file = automation(user, run_now=True, recent_results=1, deliverables=["brief.txt"])
    user.run("run")
    assert "run_now" not in properties_of(file)
    for _ in range(2):
        path = user.json("automation", "run", "Brief")["title"]
        user.run("run")
    assert len(tasks_of(user)) == 3
    (brief,) = (user.vault / "Hive/Deliverables").glob(f"{path} t-*/brief.txt")
    assert brief.read_text().count("An earlier run of this automation") == 1
    assert "The figure is" in brief.read_text() and "private plan" not in brief.read_text()


def test_it_stops_making_tasks_that_all_fail(user):
    user.agent("exit 1")
    file = automation(user, enabled=True, max_attempts=1, checks=["false"])
    user.settings()
    for day in range(6):
        make_due(user, file, days=day + 1)
        told = user.run("run").stdout
        user.run("resume", code=None)
    assert len(tasks_of(user)) == 5 and "all need you" in told


def test_its_daily_cap_is_over_all_its_tasks(user):
    user.agent(ANSWER, cost_per_run=1)
    automation(user, daily_budget=2)
    for _ in range(3):
        user.run("automation", "run", "Brief")
        told = user.run("run").stdout
    assert user.statuses() == {"done": 2, "ready": 1} and user.charged() == 2
    assert "Brief's `daily_budget`" in told


def test_a_copy_fires_for_itself_and_a_rename_keeps_the_history(user):
    user.agent(ANSWER)
    file = automation(user, enabled=True)
    make_due(user, file)
    (copy := file.with_name("Brief 1.md")).write_text(file.read_text())
    user.run("run")
    make_due(user, copy)
    user.run("run")
    assert len({task["origin_id"] for task in tasks_of(user)}) == 2
    file.rename(file.with_name("Morning.md"))
    assert len(user.json("automation", "history", "Morning")) == 1


def test_a_crash_at_any_write_makes_one_task(user):
    file = automation(user, enabled=True, status="ideas")
    for write in range(1, 50):
        make_due(user, file, days=write)
        has_crashed = user.run_and_crash_at(write)
        has_fired = "It fires" in user.run("why", "Brief").stdout
        user.run("run")
        assert len(tasks_of(user)) == write
        if has_fired or not has_crashed:
            break
    assert 2 < write < 49


def test_next_prints_iso_times_across_a_change_of_the_clocks(user):
    automation(user, schedule="30 2 * * *", timezone="America/New_York")
    assert user.json("automation", "next", "Brief", "--from", "2027-03-13T00:00", "--count", 3) == [
        "2027-03-13T02:30:00-05:00",
        "2027-03-14T03:00:00-04:00",
        "2027-03-15T02:30:00-04:00",
    ]
    user.run("automation", "next", "Brief", "--from", "soon", code=2)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"schedule": "61 * * * *"}, "minute"),
        ({"schedule": "whenever"}, "whenever"),
        ({"timezone": "Europe/Berln"}, "Europe/Berlin"),
        ({"assignee": "Nobody"}, "Nobody"),
    ],
)
def test_a_bad_one_names_the_cause_and_makes_nothing(user, wrong, cause):
    file = automation(user, enabled=True, run_now=True, **wrong)
    text = file.read_text()
    assert cause in user.run("run").stderr
    assert cause in user.run("check", code=1).stdout
    assert cause in (user.vault / "Hive/Home.md").read_text()
    ((name, value),) = wrong.items()
    assert cause in user.run("automation", "add", "Other", f"--{name}", value, code=1).stderr
    assert file.read_text() == text and not tasks_of(user)
    assert len(user.json("automation", "list")) == 1
