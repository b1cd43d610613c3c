"""Reports of a run: its comment and check, its status and its progress."""
