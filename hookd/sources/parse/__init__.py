"""Reads what any page says about itself: its header, status, passages and links."""
