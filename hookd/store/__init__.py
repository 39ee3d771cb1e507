"""Everything kept on disk. The only package that imports LanceDB."""

from hookd.store.quick_import import put_off_rest_client

put_off_rest_client()
