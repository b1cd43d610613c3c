"""Fold the base into pull requests that have opted in, with nobody typing a command."""

LABEL = "gantry:fresh"
