"""Judge a whole pull request: its merges, reverts and rebases, and then its head."""
