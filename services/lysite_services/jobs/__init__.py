"""Durable jobs: accepted by the gateway, kept in the database, and run by the `jobs` role."""
