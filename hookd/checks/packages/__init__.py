"""Finds the packages that a change brings in: by an install command, a manifest or an import."""
