"""The MCP server: a thin client of the daemon, which it first calls when a tool or resource is used."""
