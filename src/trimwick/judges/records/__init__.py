"""Finds the records of a table, each of which is secret from all but its owner. See docs/secrets.md."""

from trimwick.judges.records.marking import prepare_records, record_spans, with_records

__all__ = ["prepare_records", "record_spans", "with_records"]
