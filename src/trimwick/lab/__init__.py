"""The lab makes versions: training data, fine-tuning, and small trained guards."""
