"""Claude Code's side: its events, its settings file and the MCP server."""
