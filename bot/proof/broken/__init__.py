"""Find what is broken in a merge and in neither parent, though every line of it is there."""
