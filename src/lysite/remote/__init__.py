"""What servers and their clients agree on, and the two ways to reach a server."""
