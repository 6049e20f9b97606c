"""Trained models: the bundle format, and what scores with it."""
