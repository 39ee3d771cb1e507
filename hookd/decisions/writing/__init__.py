"""Writes a new decision so that it fits among a project's others. `decide.py` is the place to start."""
