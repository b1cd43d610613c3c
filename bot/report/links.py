"""Where a report may point its reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from bot.report.text import clip, code

COMMITS_NAMED = 3  # Of one change.
_PATH_SHOWN = 200
_LONGEST_QUOTED_PATH = 600


@dataclass(frozen=True)
class Links:
    repository_url: str | None = None
    run_page: str | None = None
    proof_page: str | None = None

    def pull_url(self, number: int) -> str | None:
        return self.repository_url and f"{self.repository_url}/pull/{number}"

    def commit_url(self, commit: str) -> str | None:
        return self.repository_url and f"{self.repository_url}/commit/{commit}"

    def line_url(self, commit: str | None, path: str, line: int) -> str | None:
        quoted = quote(path, errors="surrogateescape")
        if not self.repository_url or not commit or len(quoted) > _LONGEST_QUOTED_PATH:
            return None
        return f"{self.repository_url}/blob/{commit}/{quoted}#L{line}"

    def commit(self, commit: str) -> str:
        """A commit's short id, as Markdown."""
        return link(code(commit[:7]), self.commit_url(commit))

    def commits(self, commits: Sequence[str]) -> str:
        named = ", ".join(map(self.commit, commits[:COMMITS_NAMED]))
        rest = len(commits) - COMMITS_NAMED
        return f"{named} and {rest:,} more" if rest > 0 else named

    def line(self, commit: str | None, path: str, line: int) -> str:
        """`path:line` as it stands in a commit, as Markdown."""
        return link(code(f"{clip(path, _PATH_SHOWN)}:{line}"), self.line_url(commit, path, line))


def link(label: str, url: str | None) -> str:
    """A Markdown link with a label that is already escaped; just the label without an address."""
    if not url or not url.startswith(("https://", "http://")):
        return label
    return f"[{label}]({quote(url, safe='%/:?#=&@', errors='replace')})"
