"""A vault on a drive that is unmounted, or in the hands of a sync tool."""

import shutil
import time

import pytest

from tests.support.user import ANSWER, WAIT, reports, until


def finish_while_away(user, part):
    daemon = user.watch()
    until(user.sleepers)
    place, elsewhere = user.vault / part, user.folder / "elsewhere"
    place.rename(elsewhere)
    until(lambda: "away" in daemon.output())
    user.release()
    until(lambda: list(user.machine.glob("vaults/*/runs/*/result.json")))
    return daemon, place, elsewhere


@pytest.mark.parametrize("part", ["", "Hive", "Hive/Tasks"])
def test_the_board_stays_readable_and_a_result_is_written_when_it_is_back(user, part):
    user.agent(f"{WAIT}; {reports(cost=3)}; sleep 0.7; echo Total > report.md; {ANSWER}")
    user.task(deliverables=["report.md"])
    user.task("Later", status="ideas")
    _, place, elsewhere = finish_while_away(user, part)

    def asked(*arguments, **options):
        return user.run("--vault", user.vault, *arguments, cwd=user.folder, **options)

    listing = asked("task", "list", "--json")
    assert listing.stdout.count('"stale": true') == 2 and "may be stale" in listing.stderr
    assert "1 working" in asked("status").stdout
    assert "away" in asked("task", "add", "New", code=1).stderr
    assert not place.exists()

    shutil.copytree(elsewhere, user.folder / "copy", symlinks=True)
    (user.folder / "copy").rename(place)

    user.await_status("done")
    assert (len(user.runs()), user.deliverable("report.md").read_text()) == (1, "Total\n")
    until(lambda: not user.git("status", "--porcelain", "Hive"))
    assert (user.git("log", "--diff-filter=D", "--format=%s"), user.charged()) == ("", 3)
    assert "already running" in user.run("run", code=1).stderr


def test_notes_that_vanish_one_by_one_are_deleted_only_when_the_person_says_so(user):
    for number in range(20):
        user.task(f"T{number}", status="ideas")
    user.run("run")
    daemon = user.watch()
    for note in list(user.vault.glob("Hive/Tasks/*")):
        note.unlink()
        time.sleep(0.1)
    until(lambda: "20 notes went at once" in daemon.output())
    assert len(user.json("task", "list")) == 20
    assert user.git("log", "--diff-filter=D", "--format=%s") == ""

    user.run("resume")

    assert user.json("task", "list") == []
    until(lambda: user.git("log", "--diff-filter=D", "--format=%s"))


def test_moving_every_task_to_a_subfolder_is_no_absence(user):
    for number in range(20):
        user.task(f"Old/T{number}", status="ideas")
    user.run("run")
    (user.vault / "Hive/Tasks/Old").rename(user.vault / "Hive/Tasks/New")
    assert "away" not in user.run("task", "list").stderr


def test_a_new_vault_in_the_place_of_an_old_one_starts_empty(user):
    user.task("A")
    user.task("B")
    user.run("task", "list")
    shutil.rmtree(user.vault / "Hive")
    user.run("init")
    assert user.json("task", "list") == []


@pytest.mark.parametrize("part", ["Hive/Tasks", "Hive/Runs", "Hive/Ledger"])
def test_a_result_outlasts_the_watcher_ending_while_a_folder_is_away(user, part):
    user.agent(f"{WAIT}; {ANSWER}", cost_per_run=1)
    user.task()
    daemon, place, elsewhere = finish_while_away(user, part)
    daemon.terminate()
    daemon.wait(20)
    assert not place.exists() and user.receipts() == []

    elsewhere.rename(place)
    user.run("run")

    assert (user.status(), len(user.runs()), user.charged()) == ("done", 1, 1)


@pytest.mark.parametrize("part", ["Hive/Deliverables", "Hive/Receipts"])
def test_finished_work_is_not_withdrawn_while_its_evidence_is_away(user, part):
    user.agent(f"echo Total > report.md; {ANSWER}")
    note = user.task(deliverables=["report.md"])
    user.run("run")
    before = note.read_bytes()
    (user.vault / part).rename(user.folder / "elsewhere")

    assert "seems to be away" in user.run("run", code=1).stderr
    assert (note.read_bytes(), user.git("log", "--diff-filter=D", "--format=%s")) == (before, "")

    user.run("resume")
    user.run("run")
    assert note.read_bytes() != before


def test_a_result_does_not_make_a_new_folder_for_deliverables_that_are_away(user):
    user.agent(f"echo Total > report.md; test $HIVEVAULT_TASK = First || {WAIT}; {ANSWER}")
    user.task("First", deliverables=["report.md"])
    user.run("run")
    user.task(deliverables=["report.md"])
    _, place, elsewhere = finish_while_away(user, "Hive/Deliverables")
    assert not place.exists()

    elsewhere.rename(place)

    user.await_status("done")
    assert (user.status("First"), user.proposals("superseded")) == ("done", [])
    assert user.git("log", "--diff-filter=D", "--format=%s") == ""


def test_a_second_absence_during_the_return_loses_nothing(user):
    user.agent(f"{WAIT}; {ANSWER}")
    user.task()
    _, place, elsewhere = finish_while_away(user, "Hive")
    for source, target in ((elsewhere, place), (place, elsewhere), (elsewhere, place)):
        source.rename(target)
        time.sleep(0.6)

    user.await_status("done")
    assert (len(user.runs()), user.git("log", "--diff-filter=D", "--format=%s")) == (1, "")
