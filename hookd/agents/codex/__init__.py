"""All that hookd knows about Codex CLI."""
