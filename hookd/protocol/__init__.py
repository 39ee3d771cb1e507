"""What clients and the daemon say to each other: the framing, then one module per group of requests."""
