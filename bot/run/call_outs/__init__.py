"""Find the ways in which work made the gate easier to pass."""
