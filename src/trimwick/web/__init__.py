"""The HTTP servers and their routes. The logic is in the layers below."""
