"""One module for each family of encodings."""
