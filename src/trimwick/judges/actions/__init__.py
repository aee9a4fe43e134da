"""Checks tool calls against the project's `actions`, and against the call that a question expects."""
