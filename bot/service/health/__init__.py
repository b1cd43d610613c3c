"""Whether the service can do its work, as `gantry doctor` and the console tell it."""
