"""Which records bear on a prompt, and how surely."""
