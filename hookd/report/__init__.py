"""Renders `hookd report` as one self-contained HTML page."""
