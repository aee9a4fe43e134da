"""Both rates at every threshold of a guard, from stored scores."""
