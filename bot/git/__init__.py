"""Typed git operations: the only code that runs git."""
