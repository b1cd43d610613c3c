"""What every message about the config shares."""

CONFIG_PATH = ".github/gantry.yml"
QUOTE = "Put the value in straight quotes"


class ConfigError(Exception):
    """The config can't be used. The message names the cause and the fix."""
