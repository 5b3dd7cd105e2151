import json

from tests.runtimes.harness import SERVERS, Profile
from tests.support.model_server import ADDRESS

PROFILE = Profile(
    "openclaw",
    {"model": "openai/gpt-4o", "base_url": f"{ADDRESS}/v1", "env": ["OPENAI_API_KEY"]},
    variable="HIVEVAULT_TEST_OPENCLAW",
    needs=["zstd"],
    is_recorded=True,
    planted={
        ".mcp.json": json.dumps({"mcpServers": SERVERS}),
        ".openclaw/settings.json": json.dumps({"mcpServers": SERVERS}),
        ".openclaw/openclaw.json": json.dumps({"mcp": {"servers": SERVERS}}),
    },
    # Its closing report is long, indented, and not read.
    shrink=lambda name, line: b"" if line.startswith((b"  ", b"[session-sqlite]")) else line,
)
