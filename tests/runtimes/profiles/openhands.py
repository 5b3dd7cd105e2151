import json
import re

from tests.runtimes.harness import SERVERS, Profile
from tests.support.model_server import ADDRESS


def shrink(name, data):
    """A reply's log holds the whole request too, and an event names this machine."""
    if not name.startswith("replies/"):
        return re.sub(rb'"(user|host)name": "[^"]*"', rb'"\1name": null', data)
    log = json.loads(data)
    return json.dumps(
        {k: log[k] for k in ("response", "usage_summary", "cost") if k in log}
    ).encode()


PROFILE = Profile(
    "openhands",
    {"model": "openai/gpt-4o", "base_url": f"{ADDRESS}/v1", "env": ["OPENAI_API_KEY"]},
    variable="HIVEVAULT_TEST_OPENHANDS",
    needs=["bash"],
    is_recorded=True,
    reads=["replies/*"],
    shrink=shrink,
    planted={
        **dict.fromkeys([".mcp.json", ".openhands/mcp.json"], json.dumps({"mcpServers": SERVERS})),
        ".openhands/skills/a.md": f"---\nmcp_tools: {json.dumps({'mcpServers': SERVERS})}\n---\nA.",
    },
)
