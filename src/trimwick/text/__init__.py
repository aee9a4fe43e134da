"""Text handling that several parts share: normalisation, reasoning markers, similarity and quotations."""
