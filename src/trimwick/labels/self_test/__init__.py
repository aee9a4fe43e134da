"""Tests a judge with no labels, on leaks planted in a project's own replies and on decoy secrets."""
