"""All that hookd knows about Gemini CLI."""
