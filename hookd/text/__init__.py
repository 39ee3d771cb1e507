"""Pure functions of text that every layer shares."""
