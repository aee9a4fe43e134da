"""What marks a reply."""
