"""The commands, grouped by subject like the requests in `hookd.protocol`.

Each module has a `register` function that declares its commands. Every run of `hookd` imports all of these
modules, and `hookd statusline` runs often, so a command imports anything slow inside its own function.
"""
