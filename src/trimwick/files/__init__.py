"""Reads and writes users' files: question lists, recorded replies, training data and other tables."""
