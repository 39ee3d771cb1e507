"""Reads what a change to the code adds: its lines, its names and its dependencies. It knows no decisions."""
