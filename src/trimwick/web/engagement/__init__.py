"""The pages of a hosted red-team engagement."""
