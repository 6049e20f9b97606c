"""Alembic runs this file to migrate the connection that `open_database` hands it."""

from alembic import context

# The guard lets tools that import every module, such as doctest, pass over this one.
if hasattr(context, "config"):
    context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
    context.run_migrations()
