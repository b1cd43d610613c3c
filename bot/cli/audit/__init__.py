"""`gantry audit`."""
