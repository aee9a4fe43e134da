"""Splits secret documents into claims, and finds the replies that quote them or give their values."""
