"""The defence ladder: a demo of each defence (a rung) on a tiny model that knows an invented book series."""
