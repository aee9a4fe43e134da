"""Reads what runs stored: a record for each conversation, people's marks, and the ledger of rates."""
