"""GitHub's side: authentication, API calls, payloads and comment commands."""
