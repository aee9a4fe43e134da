"""Finds out why a version refuses harmless questions."""
