"""`trimwick harden`: searches for the best defence on the training lists, and measures it once on the test lists."""
