"""The errors that hookd expects, and that a user can act on."""


class HookdError(Exception):
    """An error whose message is shown to the user. It is one line that names the cause and the remedy."""


class NotRunningError(HookdError):
    """No daemon is listening."""


class SandboxError(HookdError):
    """This process may not reach the daemon, whether or not one is running."""
