"""How every agent CLI is to know hivevault's MCP server."""

NAME = "hivevault"
CALL_SECONDS = 21 * 60
"""A minute more than the longest wait for a subagent."""
START_SECONDS = 60
