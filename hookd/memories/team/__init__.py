"""A team's memories, shared through a table on S3-compatible storage.

Commands and prompts use only this machine's `replica`. One thread in `sync` exchanges it with the table.
"""
