"""Text handling that is no judge: folding, reasoning markers, similarity and quotations."""
