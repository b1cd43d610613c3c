"""Released calls whose shape has changed, written on top of today's code."""
