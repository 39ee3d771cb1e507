"""Decides which records to show Claude: for a prompt, a file, a failed command or a new conversation."""
