"""Whether the relay can hold an agent's key, or the agent has to."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from bot.agents import environment
from bot.agents.model_apis import MODEL_APIS
from bot.agents.preset import Agent
from bot.agents.proxy_settings import ProxySettings

# With one of these, a program would take its token elsewhere, or needs what the relay can't do.
_OWN_CONNECTION = re.compile(
    r"CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE)|CLIENT_CERT)"
    r"|NODE_TLS_REJECT_UNAUTHORIZED|ANTHROPIC_UNIX_SOCKET"
)
_OWN_ENDPOINT = re.compile(
    r"(?i:base_url|_proxy)|model_provider\s*=|env_http_headers|--settings\b|"
    + _OWN_CONNECTION.pattern
)


def why_not_relayed(
    agent: Agent, variables: Mapping[str, str], *, has_users_home: bool = False
) -> str | None:
    """A clause that says why an agent with these variables holds its own key, if it does."""
    if cloud := environment.cloud_of(agent, variables):
        return f"it signs in to {cloud.name} itself"
    if agent.relay == "none":
        return "it is a shell command" if agent.name == "command" else "its `relay` is none"
    if agent.relay == "anthropic":
        for name, value in variables.items():
            is_off = value in ("", "1" if name == "NODE_TLS_REJECT_UNAUTHORIZED" else "0")
            if _OWN_CONNECTION.fullmatch(name) and not is_off:
                return f"it has {name}"
        if has_users_home and _OWN_ENDPOINT.search(_claude_settings()):
            return "your settings for Claude Code choose an endpoint"
    if _OWN_ENDPOINT.search(agent.arguments):
        return "its `arguments` may choose an endpoint"
    api = MODEL_APIS[agent.relay]
    if not any(map(variables.get, api.keys)):
        return f"its key is not in {api.keys[0]}"
    try:
        proxy = ProxySettings.of(variables).proxy_for(api.url_in(variables))
    except ValueError:
        return "its endpoint or its proxy is no URL"
    if proxy and proxy.scheme not in ("http", "https"):
        return "its proxy is not an HTTP proxy"
    return None


def _claude_settings() -> str:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    try:
        return (folder / "settings.json").read_text(errors="replace")
    except OSError:
        return ""
