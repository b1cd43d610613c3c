"""The worker process: it takes jobs off the queues, and keeps watch beside them."""
