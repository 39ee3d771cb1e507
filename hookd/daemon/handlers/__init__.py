"""What the daemon does for each request of `hookd.protocol`. Every module here is loaded at start."""
