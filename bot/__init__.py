"""Gantry builds a plan in tested commits and proves that merges lose nothing."""

from bot import _compat

_compat.install()
