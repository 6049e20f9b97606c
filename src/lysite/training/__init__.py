"""Training: from labelled lysines to a bundle, and how good it is."""
