"""Problems written in TOML."""
