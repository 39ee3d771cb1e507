"""All that hookd knows about OpenCode."""
