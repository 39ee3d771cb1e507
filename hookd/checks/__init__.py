"""Judges a change to the code against the project's decisions."""
