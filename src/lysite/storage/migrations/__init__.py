"""Alembic's history of the schema. A revision's name is the number that starts its file's name."""
