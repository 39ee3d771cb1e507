"""Answers the requests of `hookd.protocol`, with one module for each group of requests."""
