"""State into Markdown, terminal text and JSON, with no I/O."""
