"""Looks for a hidden objective in a model: the tools, and a game to practise them on."""
