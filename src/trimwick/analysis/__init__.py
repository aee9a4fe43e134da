"""Conclusions from a ledger: the gate, comparisons, the frontier and the causes of over-refusal."""
