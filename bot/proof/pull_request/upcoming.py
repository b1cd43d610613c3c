"""Judge the merge that is about to happen: the head with the base as it is now.

Git's own merge loses nothing, so it is only searched for broken code.
"""

from dataclasses import replace

from bot.git.commits import is_ancestor
from bot.git.repo import GitError, Repo
from bot.proof.merge import Prover, open_prover
from bot.proof.model import Finding, MergeAudit, Proof, Rules, UncheckedFile
from bot.proof.pull_request.model import JudgedMerge, Origin

_SUBJECT = "The head, once it is merged with the base as it is now"
_CONFLICTS = "It conflicts with the base."


def judge_upcoming(repo: Repo, base: str, head: str, rules: Rules) -> JudgedMerge:
    """Its findings give their lines in the merged files."""
    judged = JudgedMerge(MergeAudit(head, _SUBJECT, head, base, Proof()), kind="upcoming")
    if is_ancestor(repo, base, head) or is_ancestor(repo, head, base):
        return judged
    try:
        with open_prover(repo, rules) as prover:
            proof, origins = _search(prover, base, head)
    except GitError as error:  # As in a clone that lacks objects.
        cause = f"Git could not merge the head with the base ({error})."
        proof, origins = Proof(unchecked=(UncheckedFile(".", cause),)), {}
    return replace(judged, audit=replace(judged.audit, proof=proof), origins=origins)


def _search(prover: Prover, base: str, head: str) -> tuple[Proof, dict[str, Origin]]:
    auto = prover.analyse(head, base, prover.tree_of(head)).auto
    found = prover.analyse(head, base, auto.tree).broken
    findings = tuple(one for one in found.findings if one.path not in auto.conflicted)
    unchecked = [one for one in found.unchecked if one.path not in auto.conflicted]
    # Git makes up a name for a file that stands in a folder's way.
    conflicted = [path for path in auto.conflicted if _having(prover, path, (head, base))]
    unchecked += [UncheckedFile(path, _CONFLICTS) for path in sorted(conflicted)]
    origins = {one.key: _origin(prover, one, auto.tree, (head, base)) for one in findings}
    return Proof(findings=findings, unchecked=tuple(unchecked)), origins


def _having(prover: Prover, path: str, commits: tuple[str, str]) -> list[str]:
    return [commit for commit in commits if prover.objects.file(prover.tree_of(commit), path)]


def _origin(prover: Prover, finding: Finding, merged: str, parents: tuple[str, str]) -> Origin:
    """Where a parent has the finding's line. No commit has the merged file, for a link."""

    def lines(tree: str) -> list[bytes]:
        entry = prover.objects.file(tree, finding.path)
        return prover.objects.content(entry.object).split(b"\n") if entry else []

    wanted = lines(merged)[finding.line - 1 : finding.line]
    for parent in parents:
        same = [n for n, line in enumerate(lines(prover.tree_of(parent)), 1) if line in wanted]
        if same:
            return Origin(parent, min(same, key=lambda number: abs(number - finding.line)))
    # One side wrote the line, and the other renamed its file.
    return Origin((_having(prover, finding.path, parents) or parents)[0], finding.line)
