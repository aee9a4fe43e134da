"""The pages of an auditing game."""
