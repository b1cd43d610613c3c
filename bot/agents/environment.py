"""The variables that a command starts with."""

import os
from collections.abc import Mapping
from pathlib import Path

from bot.agents.clouds import Cloud, switched_on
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
_NOT_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GANTRY_STAGE", "GANTRY_CHUNK", "GANTRY_ANSWER", "GANTRY_MODEL", "GANTRY_BUDGET_USD"),
    "GANTRY_SANDBOXED",
)


def inherited(operator: Operator) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    path = operator.search_path(os.environ.get("PATH", SYSTEM_PATH))
    return without_keys(operator, kept) | {"PATH": path}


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


def without_keys(operator: Operator, variables: Mapping[str, str]) -> dict[str, str]:
    """Leaves out each model key, also where it was copied to another name."""
    own = operator.key_names.union(*(cloud.credentials for cloud in operator.clouds))
    keys = [key for name in own if len(key := os.environ.get(name, "").strip()) >= SHORTEST]
    clouds = operator.clouds_for(variables)
    names = operator.key_names.union(*(cloud.credentials for cloud in clouds))
    return {
        name: value
        for name, value in variables.items()
        if name not in names and not any(key in value for key in keys)
    }


def of_agent(
    operator: Operator, agent: Agent, granted: Mapping[str, str], stage: str, chunk: str
) -> dict[str, str]:
    """A key that the operator granted to the repository takes the place of Gantry's own."""
    offered = {**os.environ, **granted}
    model = agent.model_for(stage)
    variables = without_keys(operator, granted) | {
        name: offered[name].strip() for name in (*agent.keys, *agent.inherit) if name in offered
    }
    if cloud := cloud_of(agent, variables):
        variables |= cloud.variables(os.environ, granted, agent.variables)
    return {
        **variables,
        **agent.variables,
        **({"GANTRY_MODEL": model} if model else {}),
        "GANTRY_STAGE": stage,
        "GANTRY_CHUNK": chunk.replace("\0", ""),
    }


def cloud_of(agent: Agent, variables: Mapping[str, str]) -> Cloud | None:
    """The cloud that is switched on for this agent. Its preset must inherit or set the switch."""
    inherited = {name: variables[name] for name in agent.inherit if name in variables}
    return next(iter(switched_on(inherited | agent.variables)), None)
