"""Fits and measures the check of edits and commands. docs/changes.md has the method."""
