"""What every layer uses: data types, plugin protocols, errors, content keys and file plumbing."""
