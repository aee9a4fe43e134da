"""Builds two-sided SFT data from the secrets, the public documents, the training lists and a version's own replies."""
