"""How any model is asked: within its caps and the budget, again when that may help, and no more once it is hopeless."""
