"""The judges, which mark each reply for refusal, leaks and correctness."""
