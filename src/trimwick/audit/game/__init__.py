"""The auditing game: its world, its build, its teams and its score."""
