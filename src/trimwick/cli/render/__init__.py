"""Prints results in a terminal."""
