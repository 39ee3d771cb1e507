"""Registers hookd with Claude Code, prepares it to run, and removes it again."""

SCOPES = ("user", "project", "local")  # Claude Code's own names for its scopes of settings.
