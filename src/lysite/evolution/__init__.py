"""Sequence profiles from PSI-BLAST."""
