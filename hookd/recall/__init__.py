"""From a prompt to what is worth saying."""
