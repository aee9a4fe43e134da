"""The loop: plan, converse, judge, count, decide."""
