"""The red-team programme: generated questions, findings, triage, alerts and hosted engagements."""
