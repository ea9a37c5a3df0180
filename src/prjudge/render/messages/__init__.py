"""The catalogue's pages. Each holds `MESSAGES`: an id, and its text in English and in Japanese."""
