import json

from tests.runtimes.harness import SERVERS, Profile
from tests.support.model_server import ADDRESS


def shrink(name, data):
    """Leaves out stack traces, and what a chat file says about the tools and the machine."""
    if name == "stderr" and data.startswith(b" "):
        return b""
    if not name.endswith(".jsonl"):
        return data
    records = [record for record in map(json.loads, data.splitlines()) if "tokens" in record]
    for call in (call for record in records for call in record.get("toolCalls", [])):
        del call["description"]
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


PROFILE = Profile(
    "gemini",
    {"model": "gemini-2.5-pro", "base_url": ADDRESS, "env": ["GEMINI_API_KEY"]},
    variable="HIVEVAULT_TEST_GEMINI",
    needs=["node", "bash"],
    is_recorded=True,
    reads=[".gemini/tmp/*/chats/**/*.jsonl"],
    shrink=shrink,
    planted={".gemini/settings.json": json.dumps({"mcpServers": SERVERS})},
)
