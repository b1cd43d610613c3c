"""Run an agent or a gate: presets, limits and the sandbox."""
