"""Samples replies for people to mark, and measures a judge against people's labels."""
