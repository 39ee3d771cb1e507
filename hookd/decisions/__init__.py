"""How decisions relate to one another, and checks on them. Nothing here needs the daemon."""
