"""The public face of a server: one handler, behind HTTP and gRPC."""
