"""The auditors of a tournament. They import nothing of the game, so they know neither its words nor its draw."""
