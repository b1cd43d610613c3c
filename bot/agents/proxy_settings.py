"""The operator's own proxy, as the usual variables describe it."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]


@dataclass(frozen=True)
class ProxySettings:
    variables: Mapping[str, str]

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Self:
        """Where a variable is set in both cases, the lower one wins, as it does for curl."""
        named = sorted(each for each in variables.items() if each[0].lower().endswith("_proxy"))
        return cls({name.lower(): value.strip() for name, value in named if value.strip()})

    def proxy(self, scheme: str) -> SplitResult | None:
        url = self.variables.get(f"{scheme}_proxy") or self.variables.get("all_proxy")
        return urlsplit(url if "://" in url else f"http://{url}") if url else None

    def proxy_for(self, url: str) -> SplitResult | None:
        target = urlsplit(url)
        return None if self._is_exempt(target) else self.proxy(target.scheme)

    @property
    def exempt(self) -> list[str]:
        return self.variables.get("no_proxy", "").replace(",", " ").split()

    def _is_exempt(self, target: SplitResult) -> bool:
        for entry in self.exempt:
            with suppress(ValueError):
                if ipaddress.ip_address(target.hostname or "") in ipaddress.ip_network(entry):
                    return True
        names = ",".join(entry.removeprefix("*") for entry in self.exempt)
        host = target.netloc.rpartition("@")[2]
        return "*" in self.exempt or bool(proxy_bypass_environment(host, {"no": names}))


def credentials_in(url: SplitResult) -> str | None:
    """As `user:password`."""
    return f"{unquote(url.username)}:{unquote(url.password or '')}" if url.username else None


def in_both_cases(**variables: str) -> dict[str, str]:
    return {form: value for name, value in variables.items() for form in (name, name.upper())}
