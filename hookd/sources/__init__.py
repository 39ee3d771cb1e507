"""Finds a project's documents and turns them into records.

`discovery.walk.discover` lists the files to read. `reader.read_document` then reads each one in three steps:

- `markup` parses the text into a page.
- `parse` builds the record that any page would give: title, status, passages and so on.
- `families` adjusts that record for the kind of document, such as an ADR or a Cursor rule.
"""
