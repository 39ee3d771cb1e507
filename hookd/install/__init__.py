"""Registers hookd with an agent, prepares it to run, checks it, and removes it again."""
