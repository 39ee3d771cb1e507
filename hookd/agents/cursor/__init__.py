"""All that hookd knows about Cursor."""
