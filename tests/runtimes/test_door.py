"""The channel from a sandboxed run to its tools: whose it is, and that it ends with the run."""

import json
import os
import shlex
from contextlib import suppress

import psutil
import pytest

from hivevault.runs import door
from hivevault.runs.folders import RunFolder
from tests.support.sandboxing import needs_bubblewrap
from tests.support.user import ANSWER, WAIT, until

pytestmark = needs_bubblewrap

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
HELLO |= {"clientInfo": {"name": "agent", "version": "1"}}


def calling(tool, **arguments):
    """A command that makes the call and holds the line. Replies go to the file `heard`."""
    messages = [
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    lines = shlex.join(json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
    return f'(printf "%s\\n" {lines}; sleep 600) | "$HIVEVAULT_MCP" > heard'


def servers_of(user):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if {"--run", str(user.vault)} <= set(process.cmdline()):
                found.append(process)
    return found


def homes_of(user):
    return list(user.machine.glob("vaults/*/homes/*"))


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_it_ends_with_the_run_in_the_middle_of_a_wait(user, ending):
    user.agent(calling("run_subagent", task="Wait.", agent="Bo"))
    user.agent(WAIT, "Bo")
    user.task(assignee="[[Ada]]")
    daemon = user.watch()
    until(lambda: len(homes_of(user)) == 2, 60)
    assert len(servers_of(user)) == 1
    sockets = psutil.Process(daemon.pid).net_connections("unix")
    (shortcut, *_) = (os.path.dirname(s.laddr) for s in sockets if s.laddr.endswith("/door"))
    assert not os.path.lexists(shortcut)

    user.run("stop") if ending == "stop" else daemon.kill()

    until(lambda: not servers_of(user))


def test_it_ends_at_a_timeout(user):
    user.agent(calling("work_board", action="list"))
    user.task(timeout="500ms", max_attempts=1)
    user.run("run")
    assert "timeout" in user.runs()[0]["reason"]
    assert (servers_of(user), homes_of(user)) == ([], [])


def test_another_runs_door_is_out_of_reach_even_by_a_link(user):
    user.agent(WAIT, "Bo")
    user.task("Other", assignee="[[Bo]]")
    user.watch()
    (other,) = until(lambda: list(user.machine.glob("vaults/*/homes/*/.hivevault/door")))
    link = f"ln -sf {shlex.quote(str(other))} ~/.hivevault/door"
    user.agent(f'{link}; "$HIVEVAULT_MCP" 2>&1 < /dev/null; {ANSWER}')
    user.task(assignee="[[Ada]]")

    until(lambda: user.receipts("Report"))

    assert "out of reach: No such file" in user.answer()
    assert servers_of(user) == []


@pytest.mark.parametrize("path", [".hivevault", ".hivevault/mcp", ".hivevault/door"])
def test_a_link_in_the_home_is_not_followed(tmp_path, path):
    home, outside = tmp_path / ("deep" * 30), tmp_path / "outside"
    outside.mkdir()
    for name in ("mcp", "door"):
        (outside / name).write_text("Mine")
    (home / path).parent.mkdir(parents=True)
    (home / path).symlink_to(outside / path.removeprefix(".hivevault").strip("/"))
    before = {file: file.stat().st_ctime_ns for file in (outside, *outside.iterdir())}

    door.program_in(home)
    with door.opened(home, tmp_path, RunFolder(tmp_path, "run", "task"), {}):
        assert (home / ".hivevault/door").is_socket()
        (home / ".hivevault").rename(home / "moved")
        (home / ".hivevault").symlink_to(outside)

    assert {file: file.stat().st_ctime_ns for file in (outside, *outside.iterdir())} == before


def test_a_door_that_cannot_open_is_logged_and_no_failure(tmp_path):
    (run := RunFolder(tmp_path, "run", "task")).path.mkdir(parents=True)
    with door.opened(tmp_path / "gone", tmp_path, run, {}):
        assert "tools did not start" in run.log.read_text()
