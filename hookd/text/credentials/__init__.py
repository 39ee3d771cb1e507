"""Finds the credentials in a text, for `hookd.text.redact`.

Every search is anchored or bounded, so the time that it takes grows only in step with the text.
"""

Span = tuple[int, int]  # The start and end of a credential in the text.
