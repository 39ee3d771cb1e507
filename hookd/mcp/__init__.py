"""The MCP server. It is a thin client, and does not call the daemon until a tool or resource is used."""
