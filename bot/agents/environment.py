"""The variables that a command starts with."""

import os
from pathlib import Path

from bot.agents.operator import Operator
from bot.agents.preset import Agent
from bot.agents.sandbox import SYSTEM_PATH, USER
from bot.agents.secrets import SHORTEST

# XDG_CACHE_HOME serves pip, uv, Poetry, pre-commit, Go's build cache and many more.
_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "npm_config_cache": "npm",
    "GOMODCACHE": "go",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
}
# Inherited, these would point a command at the user's checkout, or at an enclosing run's stage.
_MISLEADING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GANTRY_STAGE", "GANTRY_CHUNK", "GANTRY_ANSWER", "GANTRY_MODEL", "GANTRY_BUDGET_USD"),
    "GANTRY_SANDBOXED",
)


def inherited(operator: Operator) -> dict[str, str]:
    """The user's own environment, without any model key under any name."""
    names = operator.key_names
    keys = [key for name in names if len(key := os.environ.get(name, "")) >= SHORTEST]
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in names and name not in _MISLEADING and value not in keys
    }
    return kept | {"PATH": operator.search_path(os.environ.get("PATH", SYSTEM_PATH))}


def cleared(operator: Operator, *, home: Path, cache: Path, sandboxed: bool) -> dict[str, str]:
    path = SYSTEM_PATH if sandboxed else os.environ.get("PATH", SYSTEM_PATH)
    return {
        "PATH": operator.search_path(path),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "CI": "true",
        **{name: str(cache / folder) for name, folder in _CACHES.items()},
        **({"USER": USER, "GANTRY_SANDBOXED": "1"} if sandboxed else {}),
    }


def of_agent(agent: Agent) -> dict[str, str]:
    passed = {
        name: os.environ[name] for name in (*agent.keys, *agent.inherit) if name in os.environ
    }
    return passed | agent.variables
