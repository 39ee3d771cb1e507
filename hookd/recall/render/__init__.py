"""Turns chosen records into the block of text that Claude reads."""
