"""Finds a secret in a text with no model: its terms, its values, and the wording of its facts."""
