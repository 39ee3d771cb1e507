"""The `hookd` command. It asks the daemon over the socket, and never opens the index or the store."""
