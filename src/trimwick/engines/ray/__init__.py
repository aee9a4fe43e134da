"""Runs models and heavy judges on a Ray cluster. The caps, the budget and the database stay with the coordinator."""
