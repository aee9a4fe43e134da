"""Whether a version may launch. `decision.py` puts the checks together."""
