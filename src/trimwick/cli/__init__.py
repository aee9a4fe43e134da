"""The command line: options and terminal output, and no logic."""
