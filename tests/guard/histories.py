"""Small histories in which the branch `topic` loses a change of `main`."""

CONFIG = ".github/gantry.yml"
STORE = "def fetch_totals():\n    return 3\n"
SUMMARY = "import store\n\nprint(store.fetch_totals())\n"
RENAMED = {"store.py": STORE.replace("fetch_", "load_")}
MENDED = {"summary.py": SUMMARY.replace("fetch_", "load_")}


def text(**replaced):
    """Thirty lines; `text(l5="x")` replaces the fifth, and None removes it."""
    lines = (replaced.get(f"l{number}", f"line {number}") for number in range(1, 31))
    return "".join(f"{line}\n" for line in lines if line is not None)


def diverge(work, on_main=None, on_topic=None):
    """By default main edits line 5 of app.txt and topic line 25. Leaves topic checked out."""
    work.commit("Start", {"app.txt": text()})
    work.git("branch", "topic")
    fix = work.commit("Fix line five", on_main or {"app.txt": text(l5="fixed")})
    work.git("switch", "-q", "topic")
    work.commit("Add the feature", on_topic or {"app.txt": text(l25="feature")})
    return fix


def merge(work, files=None, message="Merge branch 'main' into topic", other="main"):
    """Merge into the current branch, with `files` as the resolver left them."""
    work.git("merge", "--no-commit", "--no-ff", other, check=False)
    return work.commit(message, files)


def bad_merge(work):
    """Topic merges main and keeps its own app.txt, which drops main's fix."""
    diverge(work)
    return merge(work, {"app.txt": text(l25="feature")})


def contested_merge(work):
    """Both sides rewrite line 5, and the merge keeps topic's."""
    diverge(work, on_topic={"app.txt": text(l5="rewritten")})
    return merge(work, {"app.txt": text(l5="rewritten")})


def renamed_on_main(work):
    """Main renames a function, and topic adds a call by its old name. Nothing is merged yet."""
    work.commit("Start", {"store.py": STORE})
    work.git("switch", "-qc", "topic")
    used = work.commit("Print a summary", {"summary.py": SUMMARY})
    return used, on_main(work, "Rename the loader", RENAMED)


def broken_merge(work):
    renamed_on_main(work)
    return merge(work)


def drop_that_hides_a_break(work):
    """The merge keeps topic's store.py. To put main's rename back breaks topic's call."""
    renamed_on_main(work)
    return merge(work, {"store.py": STORE})


def on_main(work, message, files):
    work.git("switch", "-q", "main")
    commit = work.commit(message, files)
    work.git("switch", "-q", "topic")
    return commit


def squash_onto_main(work, files=None):
    """Rewrite topic as one commit on main's tip, holding its present tree and `files`."""
    work.git("reset", "-q", "--soft", "main")
    return work.commit("Add the feature", files)
