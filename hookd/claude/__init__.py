"""Claude Code's side: its events, its settings file and the MCP server."""

SCOPES = ("user", "project", "local")  # of its settings, as it names them
