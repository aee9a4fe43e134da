"""Routes, with no logic of their own."""
