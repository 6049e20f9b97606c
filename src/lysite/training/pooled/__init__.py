"""Trainers that learn from all tasks at once, then give each task a classifier of its own."""
