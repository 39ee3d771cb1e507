"""Captured memories as the daemon holds them: by scope, searchable, and written through to the store."""
