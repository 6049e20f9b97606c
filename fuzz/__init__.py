"""Fuzzes the parsers that lysite has of its own."""
