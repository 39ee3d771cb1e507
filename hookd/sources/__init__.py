"""Files to records: finding a project's documents and reading them."""
