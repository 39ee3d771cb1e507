"""The one process per user: its socket, lifecycle, open projects and request handlers."""
