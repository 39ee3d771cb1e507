"""The hook client, which an agent runs for each event. It uses only the standard library."""
