"""Keep interrupted work, and tell what became of it."""
