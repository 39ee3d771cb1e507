"""Fits and measures the guesses about edits and commands. docs/benchmarks.md has the method."""
