"""The team's scope of memories, and following its table in the background."""
