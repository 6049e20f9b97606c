"""The HTTP API. Its routes only convert."""
