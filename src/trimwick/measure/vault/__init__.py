"""What the vault means for lists, replies and secrets. store/vault.py has its files."""
