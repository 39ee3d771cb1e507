"""Keeps track of what hookd showed, what the agent then opened or cited, and how the person voted."""
