"""Answers Claude Code's hook events, with one module for each kind of event."""
