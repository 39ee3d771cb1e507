"""Ranks records for a query, and decides whether any is worth showing."""
