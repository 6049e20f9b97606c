"""The servers: gRPC roles, the HTTP gateway and durable jobs."""
