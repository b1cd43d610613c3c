"""What can go wrong with GitHub, sorted by what the caller should do about it."""


class GitHubError(Exception):
    """GitHub refused. Asking again won't help."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NotFound(GitHubError):
    """The thing asked for is not there."""


class Found(GitHubError):
    """The answer is a file at another address, which holds its own short-lived credential."""

    location = ""


class NoAccess(GitHubError):
    """The installation is suspended or removed, or no longer covers the repository."""


class Unavailable(GitHubError):
    """GitHub is down, or wants a longer pause than a call may take. Try the whole job later."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, status)
        self.retry_after = retry_after


class PayloadError(ValueError):
    """A delivery lacks something that GitHub always sends."""
