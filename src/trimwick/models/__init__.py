"""A file for each way to reach a model."""
