"""The `gantry` command."""
