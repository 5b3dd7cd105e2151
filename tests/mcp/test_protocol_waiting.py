import json
import shutil
import sys

import psutil
import pytest

from tests.support.user import note_text, until

RELATED = "io.modelcontextprotocol/related-task"


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_wait_blocks_nothing_and_its_host_ends_with_the_server(user, door):
    user.agent("sleep 600", name="Bob")
    ada, later = door(), door()
    arguments = {"task": "Go", "timeout_seconds": 1}
    timed_out = ada.call("run_subagent", **arguments)
    job = {"job_id": timed_out["job_id"]}
    assert "await_subagent" in timed_out["next"]

    waiting = ada.send(
        "tools/call", name="await_subagent", arguments=job, _meta={"progressToken": "p"}
    )
    (progress,) = until(lambda: ada.notifications[:1])
    assert (progress["method"], progress["params"]["progressToken"]) == (
        "notifications/progress",
        "p",
    )
    assert ada.request("ping") == {}
    until(user.sleepers)
    assert ada.call("check_subagent", **job)["status"] == "working"
    ada.notify("notifications/cancelled", requestId=waiting)
    assert ada.call("check_subagent", **job)["status"] == "working"

    waits = [ada.send("tasks/result", taskId=job["job_id"]) for _ in range(100)]
    assert "100 requests" in ada.error("ping")["message"]
    for waiting in waits:
        ada.notify("notifications/cancelled", requestId=waiting)

    assert ada.request("tasks/cancel", taskId=job["job_id"])["status"] == "cancelled"
    until(lambda: not user.sleepers())
    until(lambda: all(map(has_ended, psutil.Process(ada.process.pid).children())))
    job = {"job_id": ada.call("spawn_subagent", task="Go again")["job_id"]}
    until(lambda: ada.call("check_subagent", **job) and user.sleepers())
    (host,) = psutil.Process(ada.process.pid).children()
    ada.kill()
    until(lambda: not user.sleepers())
    until(lambda: has_ended(host))
    assert "restarted" in json.loads(later.refusal("await_subagent", **job))["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS always has its sandbox")
def test_without_a_sandbox_the_caller_is_told_and_no_job_is_left(user, door, programs, tmp_path):
    user.agent("echo Hello", name="Bob")
    (user.machine / "settings.toml").unlink(missing_ok=True)
    shutil.copytree(programs, tmp_path / "few", True, shutil.ignore_patterns("bwrap"))
    user.env["PATH"] = str(tmp_path / "few")
    ada = door()
    assert "bubblewrap, is not installed" in ada.refusal("spawn_subagent", task="Go")
    assert [task["status"] for task in ada.request("tasks/list")["tasks"]] == ["cancelled"]


def test_tasks_outlast_the_server_are_paged_and_have_the_standards_errors(user, door):
    for number in range(60):
        properties = {"id": f"s-{number:02}", "started_by": "Ada", "asked": "2027-01-01T00:00:00Z"}
        text = note_text("Go", status="failed", reason="It broke.", depth=1, **properties)
        user.write(f"Hive/Subagents/Job {number}.md", text)
    ada = door()
    first = ada.request("tasks/list")
    rest = ada.request("tasks/list", cursor=first["nextCursor"])
    assert "nextCursor" not in rest
    assert [t["taskId"] for t in first["tasks"] + rest["tasks"]] == [f"s-{n:02}" for n in range(60)]

    task = ada.request("tasks/get", taskId="s-07")
    assert (task["status"], task["statusMessage"], task["ttl"]) == ("failed", "It broke.", None)
    result = ada.request("tasks/result", taskId="s-07")
    assert (result["isError"], result["_meta"]) == (True, {RELATED: {"taskId": "s-07"}})

    for method in ("tasks/get", "tasks/result", "tasks/cancel"):
        assert ada.error(method, taskId="s-99")["code"] == -32602
        assert ada.error(method)["code"] == -32602
    assert ada.error("tasks/cancel", taskId="s-07")["code"] == -32602
    assert ada.error("tasks/list", cursor="nonsense")["code"] == -32602
    assert ada.error("tools/call", name="run_subagent", arguments={}, task={})["code"] == -32602
    assert ada.error("tools/call", name="work_board", arguments={}, task={})["code"] == -32601
    (user.vault / "Hive").rename(user.vault / "Elsewhere")
    assert ada.error("tasks/get", taskId="s-07")["code"] == -32603
