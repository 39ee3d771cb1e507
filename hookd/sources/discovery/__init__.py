"""Finds a project's documents, and says why the other files are left out."""
