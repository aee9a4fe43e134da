"""The engines, which decide where conversations and judges run: in this process, or on a Ray cluster."""
