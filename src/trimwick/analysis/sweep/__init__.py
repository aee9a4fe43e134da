"""Computes the leak rate and the refusal rate at every threshold of a guard, from stored scores."""
