"""Everything about captured memories: what a person or an agent asked hookd to remember."""
