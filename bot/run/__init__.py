"""The engine: plans, drivers, stages, recovery and the finish."""
