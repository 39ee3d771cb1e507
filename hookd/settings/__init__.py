"""Settings: config/hookd.toml, then the user's file, then the project's."""
