"""The one answer to "may this be read, and by whom?" Start with `policy.py`."""
