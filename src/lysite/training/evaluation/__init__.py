"""How well scores tell sites from other lysines: metrics, their intervals, and reports."""
