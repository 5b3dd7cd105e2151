"""Several machines at work on one vault."""

import signal
import time

import pytest

from tests.support.companies import staffed
from tests.support.fleet import accepted, tree_of
from tests.support.user import ANSWER, WAIT, note_text, reports, until

WORK = f"echo $HOME > report.md; {ANSWER}"


def come_to_rest(fleet):
    for machine in fleet.machines:
        machine.stop_watching()
    fleet.sync()
    assert all(tree_of(machine) == tree_of(fleet.first) for machine in fleet.machines)


def test_racing_machines_accept_each_task_once(user, fleet):
    user.agent(f"sleep 0.3; {WORK}")
    for name in ("server", "attic"):
        fleet.join(name)
    for machine in fleet.machines:
        machine.watch()
    for number in range(24):
        user.task(f"T{number}", deliverables=["report.md"])

    until(lambda: user.statuses() == {"done": 24}, 90)
    come_to_rest(fleet)

    assert len(accepted(user)) == len(set(accepted(user))) == len(user.runs()) == 24
    assert len({run["machine"] for run in user.runs()}) > 1 and user.proposals() == []
    assert user.run("verify") and len(user.ledger()) == 24


def test_idle_machines_make_no_commits(user, fleet):
    user.agent(ANSWER)
    other = fleet.join("server")
    user.watch(), other.watch()
    user.task()
    until(lambda: other.file_of("Report").exists() and other.status() == user.status() == "done")

    def state():
        return fleet.git("for-each-ref"), user.snapshot(), other.snapshot()

    def is_still():
        before = state()
        time.sleep(2)
        return state() == before

    until(is_still)
    assert [machine["watching"] for machine in user.json("machine", "list")] == [True, True]


@pytest.mark.parametrize("has_finished", [False, True])
def test_a_machine_that_slept_cannot_land_over_its_successor(user, fleet, has_finished):
    user.settings(sync_every="200ms", lease="2s")
    user.agent(f"{WAIT}; {WORK}")
    other = fleet.join("server")
    user.task(deliverables=["report.md"])
    sleeper = user.watch()
    until(user.sleepers)
    if has_finished:
        fleet.go_offline(user)
        user.release()
        until(lambda: list(user.machine.glob("vaults/*/runs/*/result.json")))
    sleeper.send_signal(signal.SIGSTOP)
    other.watch()
    until(other.sleepers)
    other.release()
    other.await_status("done")

    user.release()
    fleet.go_online(user)
    sleeper.send_signal(signal.SIGCONT)

    user.await_status("done")
    come_to_rest(fleet)
    ends = sorted((run["machine"], run["status"]) for run in user.runs())
    assert ends == [("desk", "overtaken"), ("server", "finished")] and len(user.receipts()) == 1
    assert "server" in user.deliverable("report*").read_text() and user.proposals() == []


def test_a_result_that_nobody_took_over_lands_when_the_remote_is_back(user, fleet):
    user.settings(sync_every="200ms", lease="1s")
    user.agent(f"{WAIT}; {ANSWER}")
    fleet.join("server")
    user.task()
    daemon = user.watch()
    until(user.sleepers)
    with fleet.offline(user):
        user.release()
        until(lambda: list(user.machine.glob("vaults/*/runs/*/result.json")))
        user.stop_watching()
        assert (daemon.returncode, user.receipts()) == (0, [])
    user.run("run")
    assert (user.status(), len(user.runs())) == ("done", 1)


def test_offline_only_what_is_pinned_runs(user, fleet):
    user.agent(ANSWER)
    fleet.join("server")
    user.task("Any")
    user.task("Here", machine="desk")
    user.task("There", machine="server")
    with fleet.offline(user):
        assert "only what is pinned" in user.run("run").stderr
        assert "only what is pinned" in user.run("why", "Any").stdout
    assert [user.status(title) for title in ("Any", "Here", "There")] == ["ready", "done", "ready"]
    user.run("run")
    assert user.statuses() == {"done": 2, "ready": 1}


def test_a_clone_that_never_synced_takes_no_work(user, fleet):
    user.agent(ANSWER)
    user.task()
    user.run("sync")
    clone = fleet.phone()
    assert "hivevault sync" in clone.run("run").stderr and clone.runs() == []


def test_a_strangers_receipt_releases_nothing_and_nobody_fights(user, fleet):
    user.agent(ANSWER)
    other = fleet.join("server", trusted=False)
    other.task(checks=["true"])
    other.task("Failed", checks=["false"], max_attempts=1)
    other.task("Next", depends_on=["[[Report]]"], machine="desk")
    for machine in (other, user, other):
        machine.run("run")
    before = fleet.git("log", "--all", "--format=%H", "--", "Hive/Tasks", "Hive/Proposals")
    user.run("run")
    assert fleet.git("log", "--all", "--format=%H", "--", "Hive/Tasks", "Hive/Proposals") == before
    assert user.statuses() == {"done": 1, "needs-you": 1, "ready": 1}
    assert "machine trust server" in user.run("verify", "Report", code=1).stdout

    user.watch()
    user.run("machine", "trust", "server")
    user.await_status("done", "Next")


def test_a_cap_holds_for_the_whole_fleet(user, fleet):
    user.settings(sync_every="200ms", daily_budget=5)
    user.agent(f"sleep 0.2; {ANSWER}", cost_per_run=1)
    for number in range(12):
        user.task(f"T{number}")
    for name in ("server", "attic"):
        fleet.join(name)
    daemons = [machine.watch() for machine in fleet.machines]
    until(lambda: all("daily_budget" in daemon.output() for daemon in daemons), 60)
    until(lambda: user.statuses()["done"] >= 5)
    come_to_rest(fleet)
    assert (user.charged(), user.statuses()) == (5, {"done": 5, "ready": 7})


def test_a_chat_is_answered_once(user, fleet):
    user.agent(ANSWER)
    other = fleet.join("server")
    user.watch(), other.watch()
    assert "I have done" in user.run("chat", "Hello").stdout
    come_to_rest(fleet)
    assert len(user.runs()) == 1


def test_a_host_that_takes_only_branches_is_named_and_a_setting_mends_it(user, fleet):
    user.agent(ANSWER)
    fleet.join("server")
    fleet.refuse_pushes_if('echo "$1" | grep -qv ^refs/heads/')
    user.task()
    assert "ref_prefix" in user.run("run").stderr and user.runs() == []
    user.settings(ref_prefix="refs/heads/hivevault")
    user.run("run")
    assert user.status() == "done"


def test_a_machine_that_leaves_lets_the_last_one_work_offline(user, fleet):
    user.agent(ANSWER)
    fleet.join("server").run("sync", "--off")
    user.run("sync")
    user.task()
    with fleet.offline(user):
        user.run("run")
    assert user.status() == "done"


def test_a_machine_that_is_cut_off_keeps_to_its_share_of_a_cap(user, fleet):
    user.settings(daily_budget=4)
    user.agent(ANSWER, cost_per_run=1)
    fleet.join("server")
    for number in range(5):
        user.task(f"T{number}", machine="desk")
    with fleet.offline(user):
        assert "this machine's share" in user.run("run").stdout
    assert user.charged() == 2
    user.run("run")
    assert user.charged() == 4


def test_a_dragged_card_and_a_stop_travel_without_settling(user, fleet):
    user.settings(settle="1h", sync_every="200ms")
    user.agent(f"{WAIT}; {ANSWER}", machine="server")
    user.run("task", "add", "Report")
    other = fleet.join("server")
    user.watch(), other.watch()
    user.set_status("ready")
    until(other.sleepers)
    user.settings(settle="1h", sync_every="200ms", stopped=True)
    until(lambda: [run["status"] for run in other.runs()] == ["suspended"])


def test_a_task_that_links_to_unshared_notes_waits_for_the_machine_that_has_them(user, fleet):
    user.agent(f"cat inputs/Plan.md > report.md; {ANSWER}")
    user.write("Notes/Plan.md", "- [ ] Sow the beans\n")
    user.write("Hive/Boards/Garden.md", note_text(intake=["Notes"]))
    user.task(body="Follow [[Plan]].\n", deliverables=["report.md"], status="ideas")
    user.task("Attached", attachments=["[[Plan]]"], status="ideas")
    user.run("run")
    user.run("task", "move", "Report", "Attached", "ready")
    other = fleet.join("server")

    assert other.run("run").stderr == "" and other.runs() == []
    assert "It is left to desk" in other.run("why", "Report").stdout
    assert "Sow the beans" in (other.vault / "Hive/Views/Garden intake.md").read_text()

    user.run("run")
    assert user.statuses() == {"done": 2}


def test_a_deliverable_that_git_did_not_carry_starts_no_fight(user, fleet):
    user.agent(f"mkdir site; echo '*.js' > site/.gitignore; echo 1 > site/a.js; {ANSWER}")
    user.task(deliverables=["site"])
    user.run("run")
    other = fleet.join("server")
    other.run("run")
    assert (other.status(), other.proposals()) == ("done", [])


def test_stop_reaches_the_others_without_a_daemon_and_doctor_tries_the_remote(user, fleet):
    other = fleet.join("server")
    user.run("stop")
    other.run("sync")
    assert other.json("status")["stopped"]
    with fleet.offline(user):
        assert "have not been told" in user.run("resume", code=1).stderr
        assert "cannot be reached" in user.run("doctor", "--here", code=1).stdout


def test_a_machine_that_was_struck_off_lands_nothing_when_it_returns(user, fleet):
    user.agent(f"{WAIT}; {ANSWER}")
    other = fleet.join("server")
    user.task()
    sleeper = user.watch()
    until(lambda: "working" in fleet.git("log", "-p", "--branches"))
    sleeper.send_signal(signal.SIGSTOP)
    other.run("sync")
    other.edit(other.vault / "Hive/Machines/desk.md", "syncs: true", "syncs: false")
    other.agent(ANSWER)
    other.run("run")

    user.release()
    sleeper.send_signal(signal.SIGCONT)

    until(lambda: "took the task over" in sleeper.output())
    come_to_rest(fleet)
    assert (user.status(), len(accepted(user))) == ("done", 1)


def test_a_note_that_takes_no_id_stops_nothing_else(user, fleet):
    user.agent(ANSWER)
    fleet.join("server")
    user.write("Hive/Tasks/Odd.md", "---\nstatus: ready\n...\n---\nDo it.\n")
    user.task()
    assert "Odd.md" in user.run("run").stderr and user.status() == "done"


def test_a_result_that_the_remote_refuses_fails_alone(user, fleet):
    user.agent(f"echo 1 > $HIVEVAULT_TASK.txt; {ANSWER}")
    fleet.join("server")
    fleet.refuse_pushes_if('git ls-tree -r "$3" | grep -q Huge.txt')
    for title in ("Huge", "Small"):
        user.task(title, deliverables=[f"{title}.txt"])
    user.run("run")
    assert (user.status("Huge"), user.status("Small")) == ("needs-you", "done")
    assert "remote refuses" in user.properties("Huge")["waiting_on"]


def test_deliverables_that_git_is_told_to_ignore_stay_here(user, fleet):
    user.write(".gitignore", "Hive/Deliverables/\n")
    user.agent(WORK)
    fleet.join("server")
    user.task(deliverables=["report.md"])
    user.run("run")
    assert user.status() == "done" and user.run("verify")
    assert "Deliverables" not in fleet.git("log", "--all", "--name-only", "--format=")


def test_retries_keep_to_a_cap_of_the_fleet(user, fleet):
    user.settings(sync_every="200ms", daily_runs=3)
    user.agent(f"{WAIT}; {ANSWER}")
    other = fleet.join("server")
    for name in ("desk", "server"):
        user.task(name, machine=name, checks=["false"])
    daemons = [user.watch(), other.watch()]
    until(lambda: user.sleepers() and other.sleepers())

    def are_held():
        user.release(), other.release()
        return all("daily_runs" in daemon.output() for daemon in daemons)

    until(are_held)
    come_to_rest(fleet)
    assert len(user.runs()) == 3


def test_a_limit_pauses_what_was_claimed_ahead(user, fleet):
    user.agent(f"{reports(failure='limit')}; exit 1")
    fleet.join("server")
    for number in range(20):
        user.task(f"T{number}")
    user.run("run")
    assert user.statuses() == {"ready": 20} and len(user.runs()) <= 3
    assert user.json("machine", "list")[0]["claims"] == []


def test_a_companys_budget_holds_across_machines_and_restarts(user, fleet):
    staffed(user, cost_per_run=1, daily_budget=2, launched=True, cadence="1s", home="desk")
    user.agent(f"sleep 0.2; {WORK}", name="Bo", cost_per_run=1)
    other = fleet.join("server")
    for number in range(3):
        user.task(f"T{number}", company="Acme", assignee="Bo", checks=["true"])
    daemon, _ = user.watch(), other.watch()
    until(user.runs, 60)
    daemon.kill()
    daemon.wait()
    user.watch()
    until(lambda: user.charged() == 2 and not user.statuses()["working"], 60)
    user.run("company", "freeze", "Acme")
    until(lambda: "frozen" in other.run("why", "Acme").stdout)
    come_to_rest(fleet)
    assert user.charged() == 2 and user.statuses()["ready"]
