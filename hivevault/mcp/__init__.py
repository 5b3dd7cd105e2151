"""The agents' door: the tools of `agency`, over MCP."""
