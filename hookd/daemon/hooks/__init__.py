"""Answers the agents' hook events, with one module for each kind of event."""
