"""The proof's rules for lines of text. Pure functions: nothing here knows git."""
