"""SQLite, by subject."""
