"""Alembic migrations for every table of Gantry's own."""
