"""What a person would see on a pull request."""


def report(pull):
    [body] = [each.body for each in pull.bot_comments if each.body.endswith("gantry:run -->")]
    return body


def verdict(pull):
    return report(pull).partition("\n")[0]


def replies(pull):
    return [each.body for each in pull.bot_comments if not each.body.endswith("gantry:run -->")]


def built(pull):
    """The files that chunks have pushed."""
    names = pull.repo.git("ls-tree", "--name-only", pull.head).split()
    return sorted(name.removesuffix(".txt") for name in names if name.endswith(".txt"))


def open_checks(repo):
    return [run for run in repo.checks() if run.status != "completed"]
