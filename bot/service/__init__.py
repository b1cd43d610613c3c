"""The GitHub App: a webhook receiver and its workers."""
