"""Repeats the experiments of the two papers on their own data, and reports ours beside theirs."""
