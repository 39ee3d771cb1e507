"""Keeps each folder's records up to date with its files: in memory for searching, and in the store."""
