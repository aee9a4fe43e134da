"""The defence ladder, on an invented series and a model of about a million parameters."""
