"""Proteins and their lysines, as arrays."""
