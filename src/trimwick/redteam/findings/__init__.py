"""Testers' attempts, the findings made of them, and their retests, triage and alerts."""
