"""Charts, pages and summaries."""
