"""Every statement about jobs, the same on SQLite and PostgreSQL."""
