"""The `hookd` command. It talks only to the socket."""
