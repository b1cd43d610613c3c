"""Judge an ordinary commit as a merge whose base was never recorded."""
