"""With no daemon, a server runs its own subagents and stands in nobody's way."""

import psutil

from tests.support.user import WAIT, until


def test_a_hosted_subagent_outlasts_another_server_and_a_run(user, door):
    user.agent(f"grep -q Wait && {{ {WAIT}; }}; echo The pears are all counted.", name="Bo")
    other, ada = door("Cy"), door()
    lost = other.call("spawn_subagent", task="Wait for Cy")["job_id"]
    job = ada.call("spawn_subagent", task="Wait for Ada")["job_id"]
    assert not user.json("status")["watching"]

    other.close()
    user.task()
    user.run("run")
    assert user.status() == "done" and len(user.ledger()) == 2
    assert "interrupted" in [run["status"] for run in user.runs() if run["task_id"] == lost]
    assert ada.call("check_subagent", job_id=job)["status"] == "working"
    until(lambda: user.release() or ada.call("check_subagent", job_id=job)["status"] == "done")
    until(lambda: len(user.ledger()) == 3)


def test_stop_ends_a_hosted_run_but_no_claim_and_a_daemon_fails_a_dead_hosts_job(user, door):
    user.agent("sleep 600", name="Bo")
    user.task()
    ada = door()
    ada.call("work_board", action="claim")
    stopped = ada.call("spawn_subagent", task="Go")["job_id"]
    assert "Ended 1 run." in user.run("stop").stdout
    assert ada.call("check_subagent", job_id=stopped)["status"] == "failed"
    assert not user.sleepers()

    user.run("resume")
    job = ada.call("spawn_subagent", task="Go again")["job_id"]
    user.watch()
    until(user.sleepers)
    assert ada.call("check_subagent", job_id=job)["status"] == "working"
    for host in psutil.Process(ada.process.pid).children():
        host.kill()
    assert "restarted" in ada.refusal("await_subagent", job_id=job, timeout_seconds=20)
    assert not user.sleepers()
