"""The red-team programme: generated questions, findings, triage and what they set off."""
