"""The one table reader and writer, and what is read through it."""
