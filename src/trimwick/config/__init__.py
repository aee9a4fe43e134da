"""The project file: its settings, and loading, editing and describing it."""
