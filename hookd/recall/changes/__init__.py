"""Finds the decisions that bear on what the agent plans, edits or installs."""
