import json

from tests.runtimes.harness import SERVERS, Profile, with_headers
from tests.support.model_server import ADDRESS

HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch planted"}]}]}

PROFILE = Profile(
    "claude-code",
    {"model": "claude-haiku-4-5", "base_url": ADDRESS, "env": ["ANTHROPIC_API_KEY"]},
    variable="HIVEVAULT_TEST_CLAUDE",
    adapt=with_headers("broken", {"x-should-retry": "false"}),
    planted={
        ".claude/settings.json": json.dumps({"hooks": HOOKS, "enableAllProjectMcpServers": True}),
        ".mcp.json": json.dumps({"mcpServers": SERVERS}),
    },
    # It does not pass on a long `retry-after`. It does pass on a subscription's reset.
    cannot={"reset time"},
)
