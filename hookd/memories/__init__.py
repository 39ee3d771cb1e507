"""Captured memories: what a person or an agent asked hookd to remember. Start reading at `service`."""
