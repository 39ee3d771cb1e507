"""Failures that a person can act on."""


class HookdError(Exception):
    """Its message is one line that names the cause and the remedy."""


class NotRunningError(HookdError):
    """No daemon is listening."""
