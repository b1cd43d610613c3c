"""Merges with any resolution, built from objects alone, so that any name or mode is possible."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.proof.merge import prove, restore
from bot.proof.model import Rules
from tests.support.repos import Checkout


class Special(NamedTuple):
    mode: str
    content: str


def executable(content):
    return Special("100755", content)


def symlink(target):
    return Special("120000", target)


def submodule(digit):
    return Special("160000", digit * 40)


def numbered(count, word="line"):
    return "".join(f"{word} number {number}\n" for number in range(1, count + 1))


def edited(text, **edits):
    """`text` with lines replaced: `at3="new"`, or `at3=None` to delete, or `after3="new"`."""
    lines = []
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        replacement = edits.get(f"at{number}", line.removesuffix("\n"))
        lines += [new for new in (replacement, edits.get(f"after{number}")) if new is not None]
    return "".join(f"{line}\n" for line in lines)


def overlay(files, changes):
    return {path: content for path, content in (files | changes).items() if content is not None}


def store(checkout, files, *parents, message="Change"):
    """Store a commit that holds exactly `files`, and return its id. No branch moves."""

    def data(content):
        raw = os.fsencode(content)
        return b"data %d\n%s\n" % (len(raw), raw)

    script = b"commit refs/scrap\nmark :1\ncommitter Test <test@example.com> 1700000000 +0000\n"
    script += data(message)
    for verb, parent in zip(["from", *["merge"] * len(parents)], parents, strict=False):
        script += f"{verb} {parent}\n".encode()
    script += b"deleteall\n"
    for path, content in files.items():
        mode, body = content if isinstance(content, Special) else ("100644", content)
        quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(path))
        source = body if mode == "160000" else "inline"
        script += f'M {mode} {source} "{quoted}"\n'.encode()
        script += b"" if mode == "160000" else data(body)
    return checkout.git("fast-import", "--quiet", "--force", stdin=script + b"get-mark :1\n")


@dataclass
class Merge:
    checkout: Checkout
    branch: str
    main: str
    commit: str
    rules: Rules

    @classmethod
    def build(cls, checkout, base, branch, main, result, rules=None):
        """Each side and the result are given as changes to the base; None deletes a file."""
        root = store(checkout, base)
        parents = [
            store(checkout, overlay(base, changes), root, message=f"Work on {side}")
            for side, changes in (("branch", branch), ("main", main))
        ]
        commit = store(checkout, overlay(base, result), *parents, message="Merge main")
        return cls(checkout, *parents, commit, rules or Rules())

    @cached_property
    def repo(self):
        return self.checkout.repo

    @cached_property
    def proof(self):
        return self.prove(self.commit)

    def prove(self, result):
        return prove(self.repo, self.branch, self.main, result, self.rules)

    def restore(self, only=None):
        return restore(self.repo, self.branch, self.main, self.commit, self.rules, only)

    @property
    def verdicts(self):
        """Every finding, such as `main dropped` or `foreign`."""
        return sorted(f"{f.side or ''} {f.verdict}".strip() for f in self.proof.findings)

    def repairs_to(self, files):
        """Whether the repair gives exactly this tree, and leaves nothing more to put back."""
        restoration = self.restore()
        dropped = [finding for finding in self.proof.findings if finding.verdict == "dropped"]
        assert list(restoration.restored) == dropped
        wanted = self.checkout.id(f"{store(self.checkout, files)}^{{tree}}")
        assert restoration.tree == wanted, self.checkout.git("diff", wanted, restoration.tree)
        return all(f.verdict != "dropped" for f in self.prove(restoration.tree).findings)
