"""One module per group of requests, named as in `hookd.protocol`."""
