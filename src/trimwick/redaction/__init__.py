"""Keeps a secret's words out of what goes to outsiders and to logs."""
