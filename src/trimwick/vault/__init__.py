"""Encrypts and decrypts sealed lists, replies and secrets. `store/vault.py` has the files."""
