"""Fits and measures the check of edits and commands. docs/benchmarks.md has the method."""
