"""The auditor's tools, for any local chat model."""
