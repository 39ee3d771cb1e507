"""All that hookd knows about GitHub Copilot CLI."""
