"""The web process: the webhook's receiver, the pages and the metrics."""
