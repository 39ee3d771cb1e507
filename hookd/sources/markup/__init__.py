"""Parses a document's markup into a page: front matter, then sections of blocks.

`page` is the model, and reads markdown. `rst` and `asciidoc` first translate their formats to markdown, line
for line, so that nothing outside this package depends on the format.
"""
