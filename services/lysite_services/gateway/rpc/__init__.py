"""The public gRPC API. Its methods only convert."""
