"""What the gateway does for jobs, whichever protocol asked."""
