"""The proof's rules for lines of text. Pure functions: nothing here knows git.

`compare` is the entry point for one file, and calls the others in this order:

    hunks       groups both sides' hunks into regions
    windows     finds the result's lines for each region
    survival    decides whether each hunk is there (with `words` for edits within a line)
    reapply     plans the edit that puts an absent hunk back

`overruled` takes a second look at hunks that seem present in a conflict. `moved_code` searches for
moved code, and `markers` for conflict markers.
"""
