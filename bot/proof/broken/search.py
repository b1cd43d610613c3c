"""Find the defects that a merge's result has and neither parent has.

1. `changes` compares the result with each parent, and has a `child` parse files on demand.
2. `one_file` judges each file that is like neither parent's.
3. `across_files` follows the names that one side removed, and `migrations` the new migrations.
   `js_modules` and `go_packages` each add a rule of their language.
4. `findings` puts each defect into words, with the commits that `culprits` names.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from bot.git.diff import FileChange
from bot.proof.broken.across_files import missing_across_files
from bot.proof.broken.changes import Changes
from bot.proof.broken.child import in_child
from bot.proof.broken.clues import colliding_names, edits_meet, lines_adding
from bot.proof.broken.defects import Defect, Missing
from bot.proof.broken.facts import Unreadable
from bot.proof.broken.findings import Describer, key_of
from bot.proof.broken.go_packages import doubled_in_packages
from bot.proof.broken.js_modules import dangling_imports
from bot.proof.broken.languages import lacks_parser, language_of
from bot.proof.broken.migrations import clashing_migrations, migration_folders
from bot.proof.broken.one_file import defects_in
from bot.proof.broken.python import has_faults_near, looks_sound
from bot.proof.merge import MergeAnalysis
from bot.proof.model import Finding, Proof, Side, UncheckedFile

MOST_IN_A_FILE = 20


def find_broken(analysis: MergeAnalysis) -> Proof:
    """A proof that holds only the `broken` findings and the files that could not be checked."""
    changes = Changes(analysis)
    if analysis.result in changes.parent_trees.values():
        return Proof()
    # The first parent's difference is mostly the smaller, and is often only prose.
    if not any(map(_may_break, changes.since_parent("branch").values())):
        return Proof()
    defects: list[Defect] = []
    unchecked = []
    for pair in changes.mixed:
        path = pair["main"].path
        if not (language := language_of(path)):
            if lacks_parser(path):
                unchecked.append(UncheckedFile(path, "There is no parser for its language."))
            continue
        try:
            is_narrowed = analysis.is_swept and language.family
            if not is_narrowed or _gives_cause(changes, pair, language.family):
                for defect in defects_in(changes, pair):
                    defects.append(defect)
        except Unreadable as error:
            unchecked.append(UncheckedFile(path, str(error)))
    defects += missing_across_files(changes)
    named = {one.place for one in defects if isinstance(one, Missing)}
    defects += (one for one in dangling_imports(changes) if one.place not in named)
    defects += doubled_in_packages(changes)
    defects += clashing_migrations(changes)
    by_path: dict[str, dict[str, Defect]] = defaultdict(dict)
    for defect in defects:
        by_path[defect.path].setdefault(key_of(defect), defect)
    describer = Describer(changes)
    findings: list[Finding] = []
    for path, found in by_path.items():
        findings += map(describer.finding, islice(found.values(), MOST_IN_A_FILE))
        if (rest := len(found) - MOST_IN_A_FILE) > 0:
            unchecked.append(UncheckedFile(path, f"It has {rest} more than the defects shown."))
    ordered = sorted(findings, key=lambda finding: (finding.path, finding.line, finding.key))
    return Proof(findings=tuple(ordered), unchecked=tuple(unchecked))


def _may_break(change: FileChange) -> bool:
    path = change.path
    is_source = bool(language_of(path)) or lacks_parser(path)
    return is_source or change.status in "DR" or next(migration_folders(path), None) is not None


def _gives_cause(changes: Changes, pair: Mapping[Side, FileChange], family: str) -> bool:
    """To parse every merged file would take most of a sweep's time."""
    patched = dict(zip(pair, changes.with_patches(pair.values()), strict=True))
    if not all(change.patch for change in patched.values()):
        return True
    if names := colliding_names(patched, family):
        if family != "python" or not (content := changes.content(pair["main"].new)):
            return True
        if in_child(has_faults_near, content, lines_adding(patched, names)):
            return True
    if not changes.is_resolved_by_hand(pair["main"].path) and not edits_meet(patched, family):
        return False
    if family != "python":
        return True
    content = changes.content(pair["main"].new)
    return not content or not in_child(looks_sound, content)
