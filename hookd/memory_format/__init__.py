"""What one memory is: its fields, its limits and its file. `hookd.memories` keeps them."""
