"""Parses a document's markup into a page: front matter, then sections of blocks."""
