"""The official TypeScript SDK as the client. It checks each message against its own schemas."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.companies import company
from tests.support.user import COMMAND

CLIENT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, TaskStatusNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "test", version: "1" });
const seen = { errors: [], called: [] };
client.onerror = (error) => seen.errors.push(String(error));
const announced = new Promise((done) => client.setNotificationHandler(TaskStatusNotificationSchema, done));
await client.connect(new StdioClientTransport(JSON.parse(process.argv[2])));
seen.listed = (await client.listTools()).tools.map((tool) => tool.name);

async function call(name, given) {
  const result = await client.callTool({ name, arguments: given });
  if (result.isError) throw new Error(result.content[0].text);
  seen.called.push(name);
  return result.structuredContent;
}
await call("work_board", { action: "create", title: "From TypeScript" });
await call("queen_bee", { action: "state" });
await call("work_event", { action: "list" });
await call("request_human_approval", { title: "May I", request: "Send it?" });
await call("company", { action: "show" });
await call("limit_reserve", { provider: "maps", requests: 1, key: "first" });

const tasks = client.experimental.tasks;
const start = (agent) => tasks.callToolStream({ name: "run_subagent", arguments: { task: "Go", agent } });
const { task: slow } = (await start("Slow").next()).value;
const { job_id } = await call("spawn_subagent", { task: "Go", agent: "Bob" });
await call("check_subagent", { job_id });
seen.awaited = (await call("await_subagent", { job_id })).answer;

for await (const message of start("Bob")) seen[message.type] = message.task ?? message.result ?? String(message.error);
seen.called.push("run_subagent");
seen.announced = (await announced).params;
seen.cancelled = (await tasks.cancelTask(slow.taskId)).status;
seen.cancelledResult = await tasks.getTaskResult(slow.taskId, CallToolResultSchema);
seen.statuses = (await tasks.listTasks()).tasks.map((task) => task.status).sort();
await client.close();
console.log(JSON.stringify(seen));
"""


def test_the_typescript_client_drives_every_tool_and_tasks(user, tmp_path):
    packages = Path(os.environ.get("HIVEVAULT_TEST_TOOLS", "")).absolute().parent
    if not (node := shutil.which("node")) or not (packages / "@modelcontextprotocol/sdk").is_dir():
        pytest.skip("needs node, and `make .tools/js` named in HIVEVAULT_TEST_TOOLS")
    (tmp_path / "node_modules").symlink_to(packages)
    (tmp_path / "client.mjs").write_text(CLIENT)
    user.agent("echo The answer is here.", name="Bob")
    user.agent("sleep 600", name="Slow")
    user.agent("false")
    company(user)
    server = {"command": COMMAND, "args": ["mcp", "--agent", "Ada"], "env": user.env}
    command = [node, tmp_path / "client.mjs", json.dumps(server)]
    seen = json.loads(subprocess.check_output(command, cwd=user.vault, env=user.env, timeout=90))

    assert seen["errors"] == []
    assert sorted(seen["called"]) == sorted(seen["listed"])
    assert user.status("From TypeScript") == "ideas"
    assert seen["awaited"] == seen["result"]["structuredContent"]["answer"] == "The answer is here."
    assert seen["taskCreated"]["status"] == "working"
    assert seen["announced"]["taskId"] == seen["taskCreated"]["taskId"]
    assert seen["announced"]["status"] == "completed"
    assert (seen["cancelled"], seen["cancelledResult"]["isError"]) == ("cancelled", True)
    assert seen["statuses"] == ["cancelled", "completed", "completed"]
