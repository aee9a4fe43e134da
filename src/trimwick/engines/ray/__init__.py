"""Runs models and heavy judges on a Ray cluster. The rate limits, budget and database stay with the coordinator."""
