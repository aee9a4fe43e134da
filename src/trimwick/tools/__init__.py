"""Runs the tools that a version lists: fixed results, Python functions and MCP servers."""
