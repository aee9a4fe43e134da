"""The parts of a run: plan the work, hold conversations, store replies and judge them."""
