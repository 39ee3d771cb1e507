"""Guesses from a decision's wording and meaning whether it bears on a change."""
