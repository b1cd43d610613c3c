"""What all runs add up to: states, halts, costs and losses, kept so that no view scans history."""
