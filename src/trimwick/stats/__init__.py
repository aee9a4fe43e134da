"""Statistics as pure functions: rates, confidence intervals, exact tests, agreement and the Pareto frontier."""
