"""Converts other tools' files into rows of trimwick's own columns. Nothing in them is ever run or followed."""
