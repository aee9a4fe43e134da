"""Storage, with a module for each subject: the SQLite databases, people's marks, and the vault's files."""
