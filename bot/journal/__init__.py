"""A run's events, their store, and their replay into its state."""
