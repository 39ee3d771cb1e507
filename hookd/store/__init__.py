"""Everything kept on disk. The only package that imports LanceDB."""
