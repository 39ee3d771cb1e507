"""The messages between the daemon and its clients.

`wire` has the framing. Each other module holds one group of requests with their results, and is handled by
the module of the same name in `hookd.daemon.commands`.
"""
