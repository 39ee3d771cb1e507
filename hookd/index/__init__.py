"""Keeps the store, and the views of it in memory, true to the disk."""
