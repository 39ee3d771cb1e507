"""Captured memories on disk. They are the user's data: nothing here can be rebuilt from a project."""
