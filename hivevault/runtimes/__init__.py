"""One small adapter for each kind of agent program."""

from hivevault.runtimes.base import Runtime
from hivevault.runtimes.claude_code import ClaudeCode
from hivevault.runtimes.command import Command

RUNTIMES: dict[str, Runtime] = {"command": Command(), "claude-code": ClaudeCode()}
