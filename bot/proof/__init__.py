"""Classify a merge's hunks and put back the ones it dropped."""
