import json
import shutil
import subprocess

import pytest

from tests.support.user import COMMAND

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def titles(door):
    return [task["title"] for task in door.call("work_board", action="list")["tasks"]]


def test_the_tools_are_listed_in_under_10_kb_and_give_compact_json(user, door):
    ada = door()
    assert ada.greeting["serverInfo"]["name"] == "hivevault"
    assert 0 < len(ada.greeting["instructions"]) < 500
    tools = ada.request("tools/list")["tools"]
    assert len(tools) == 10
    assert len(json.dumps(tools, separators=(",", ":"))) < 10_000
    reading = {tool["name"] for tool in tools if tool.get("annotations", {}).get("readOnlyHint")}
    assert reading == {"check_subagent", "await_subagent"}

    arguments = {"action": "create", "title": "Café"}
    result = ada.request("tools/call", name="work_board", arguments=arguments)
    assert '"title":"Café"' in result["content"][0]["text"]
    assert result["structuredContent"]["title"] == "Café"
    assert user.properties("Café")["started_by"] == "Ada"
    assert "No task is named" in ada.refusal("work_board", action="show", task="Nothing")
    assert "work_board" in ada.refusal("no_such_tool")

    user.task("Odd", "Before\0 a[1]*? after", status="ideas")
    for query, found in (("a[1]*?", 1), ("AFTER", 1), ("caf?", 0), ("c*f", 0), ("[c]afé", 0)):
        assert len(ada.call("work_board", action="list", query=query)["tasks"]) == found, query


def test_neither_bad_messages_nor_trouble_with_the_vault_end_the_server(user, door):
    user.task(status="ideas")
    ada = door()
    for line in (b"not json", b"\xff\xfe", b"[]", b"", b"[" * 100_000):
        ada.write(line)
    assert ada.error("no/such/method")["code"] == -32601
    assert ada.error("tools/call")["code"] == -32602
    assert "2 MB" in ada.error("tools/call", name="x" * 3_000_000)["message"]
    ada.write(
        json.dumps({"method": "ping", "params": {"id": 1, "x": "x" * 5_000_000}, "id": "last"})
    )
    assert ada.reply("last")["error"]["code"] == -32600
    assert titles(ada) == ["Report"]

    (user.vault / "Hive").rename(user.vault / "Elsewhere")
    assert "is away" in ada.refusal("work_board", action="list")
    (user.vault / "Elsewhere").rename(user.vault / "Hive")
    assert titles(ada) == ["Report"]

    (index,) = user.machine.glob("vaults/*/index.sqlite")
    shutil.rmtree(index.parent)
    assert titles(ada) == ["Report"]
    for file in index.parent.glob("index.sqlite*"):
        with file.open("r+b") as opened:
            opened.write(b"\x55" * file.stat().st_size)
    user.task("Second", status="ideas")
    assert titles(ada) == ["Report", "Second"]

    shutil.rmtree(user.vault / "Hive/.writing", ignore_errors=True)
    in_the_way = user.write("Hive/.writing", "")
    assert ".writing" in ada.refusal("work_board", action="promote", task="Second")
    in_the_way.unlink()
    assert ada.call("work_board", action="promote", task="Second")["status"] == "ready"


def test_what_was_asked_before_input_closed_is_answered(user, door):
    ada = door()
    asked = ada.send("tools/call", name="work_board", arguments={"action": "create", "title": "A"})
    ada.close()
    assert ada.process.returncode == 0
    assert ada.reply(asked)["result"]["structuredContent"]["title"] == "A"


def test_inside_a_run_the_command_becomes_the_runs_own_door(user, tmp_path):
    program = tmp_path / "door"
    program.write_text('#!/bin/sh\necho "the door, with $# arguments"\n')
    program.chmod(0o700)
    env = user.env | {"HIVEVAULT_MCP": str(program)}
    said = subprocess.check_output([COMMAND, "mcp", "--agent", "Boss"], cwd=tmp_path, env=env)
    assert said == b"the door, with 0 arguments\n"


@pytest.mark.parametrize("protocol", ["2025-06-18", None], ids=["older", "stateless"])
def test_other_protocols_get_a_plain_call_and_no_tasks(user, door, protocol):
    user.agent("echo The answer is here.", name="Bob")
    ada, meta = door(protocol=protocol), {} if protocol else {"_meta": MODERN}
    greeting = ada.greeting if protocol else ada.request("server/discover", **meta)
    assert "tasks" not in greeting["capabilities"]
    assert not any("execution" in tool for tool in ada.request("tools/list", **meta)["tools"])
    assert ada.error("tasks/list", **meta)["code"] == -32601
    result = ada.request(
        "tools/call", name="run_subagent", arguments={"task": "Go"}, task={}, **meta
    )
    assert result["structuredContent"]["answer"] == "The answer is here."
