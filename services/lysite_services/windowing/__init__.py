"""The windowing role: from sequences to the columns that need nothing else."""
