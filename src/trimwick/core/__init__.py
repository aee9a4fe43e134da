"""The nouns, the protocols, the project file, errors and plugins."""
