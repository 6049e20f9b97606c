"""What every role shares: settings, the process, gRPC, queues, logs, metrics and traces."""
