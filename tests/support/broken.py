"""Search a made-up merge for broken code, the thorough way and a sweep's way."""

from bot.proof.merge import open_prover
from bot.proof.model import Rules
from tests.support.merges import Merge, overlay, store


def merged(checkout, base, branch, main, result=None, rules=None):
    """Without a `result`, git merges the sides, and must do so cleanly."""
    merge = Merge.build(checkout, base, branch, main, result or {}, rules)
    if result is None:
        tree = checkout.git("merge-tree", "--write-tree", merge.branch, merge.main)
        parents = ("-p", merge.branch, "-p", merge.main)
        merge.commit = checkout.git("commit-tree", tree, *parents, "-m", "Merge main")
    return merge


def search(merge, *, swept=False, result=None):
    tree = merge.checkout.id(f"{result or merge.commit}^{{tree}}")
    with open_prover(merge.repo, merge.rules) as prover:
        analysis = prover.analyse(merge.branch, merge.main, tree)
        analysis.is_swept = swept
        return analysis.broken


def reasons(merge):
    """With `B` and `M` for the ids of the two sides. A sweep must find the same."""
    findings = search(merge).findings
    assert search(merge, swept=True).findings == findings
    for finding in findings:
        assert {*finding.commits, *finding.other_commits} == {merge.branch, merge.main}
    return [
        finding.reason.replace(merge.branch[:7], "B").replace(merge.main[:7], "M")
        for finding in findings
    ]


def with_history(checkout, base, branch, main):
    """Git's merge of two sides that are each a list of changes. Also gives each side's commits."""
    root, sides = store(checkout, base), []
    for steps in (branch, main):
        files, commits = base, [root]
        for changes in steps:
            files = overlay(files, changes)
            commits.append(store(checkout, files, commits[-1]))
        sides.append(commits[1:])
    tips = [commits[-1] for commits in sides]
    tree = checkout.git("merge-tree", "--write-tree", *tips)
    return Merge(checkout, *tips, tree, Rules()), *sides
