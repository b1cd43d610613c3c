"""A stateful stand-in for GitHub on loopback, with real repositories behind it."""

from tests.support.github.server import GitHub, eventually

__all__ = ["GitHub", "eventually"]
