"""A team's memories: the table on S3-compatible storage, and this machine's copy of it."""
