"""The embedding model and the reranker: downloading, loading and running them."""
