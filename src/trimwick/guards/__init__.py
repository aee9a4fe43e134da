"""Checks outside the model that can block a reply."""
