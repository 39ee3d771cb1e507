"""The LanceDB tables. No other package imports LanceDB."""
