"""The reports that need the red team. The basic report imports nothing from here."""
