"""All that happens on a pull request: commands, runs and their reports, and the guard.

A delivery enters at `router.route_delivery`.
"""
