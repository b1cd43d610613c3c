"""A repository's `.github/gantry.yml`: its keys, and how it is read."""

from bot.config.document import MAX_CONFIG_BYTES
from bot.config.errors import CONFIG_PATH, ConfigError
from bot.config.model import Budget, Config, Fresh, ProofConfig
from bot.config.parse import parse_config

__all__ = [
    "CONFIG_PATH",
    "MAX_CONFIG_BYTES",
    "Budget",
    "Config",
    "ConfigError",
    "Fresh",
    "ProofConfig",
    "parse_config",
]
