"""Sends requests to any model: within its rate limits and the budget, with retries, until it keeps failing."""
