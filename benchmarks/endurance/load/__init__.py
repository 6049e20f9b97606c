"""Mixed clients against split services, while one thing after another goes wrong."""
