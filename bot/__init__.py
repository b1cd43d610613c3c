"""Gantry builds a plan in tested commits and proves that merges lose nothing."""

from bot import _compat

_compat.install()  # Old names, for other people's programs. None of our imports is redirected.
