"""Other tools' files, turned into rows of trimwick's own columns. Nothing in them is ever run or followed."""
