"""Analyses of production traffic: rates by week, topics, and how well the tests resemble it."""
