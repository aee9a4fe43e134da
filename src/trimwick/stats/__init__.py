"""Ranges and the edge, as pure functions."""
