"""hookd gives Claude Code a project's memory. The hook imports this file, so it imports nothing."""

__version__ = "0.2.0"
