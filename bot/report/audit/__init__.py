"""Reports of the merge proof: for a terminal, as JSON, and as the guard's check."""
