"""What the guard answers to Repair and Accept."""

from collections.abc import Sequence

from bot.proof.model import Finding
from bot.proof.pull_request.model import Clearance
from bot.report.audit.findings import who_and_why
from bot.report.audit.result import GuardResult
from bot.report.links import link
from bot.report.text import clip, code, counted, fenced, fit_items, with_names

_PATCH_BYTES = 50_000

CLOSED = "This pull request is closed, so nothing was done."
STALE = (
    "That button belongs to an earlier commit, so nothing was done. "
    "Look at the check on the newest one."
)
ACCEPT_AFTER_MERGE = (
    "That button belongs to a check from before the merge, so nothing was done. "
    "`/gantry accept REASON` accepts what was lost when it landed."
)
NOT_CHECKED = "The audit failed, so nothing was done. The **Gantry merge proof** check says why."
NEEDS_A_REASON = (
    "Nothing was accepted. Say why it is meant: `/gantry accept KEY REASON`, "
    "or `/gantry accept REASON` for every open finding."
)
NOTHING_TO_ACCEPT = "There is nothing to accept. Conflict markers can only be removed."
NOTHING_TO_REPAIR = (
    "There is no dropped change to put back. "
    "Contested changes, broken code and conflict markers need a person."
)
WITHDRAWN = (
    "A run has put a dropped change back already, and the gate stayed red with it. Repair leaves "
    "that one alone: bring it back in a form that passes the gate, and push."
)
MOVED = "The branch moved while the repair was made, so nothing was pushed. Ask again."

_REFUSALS = {
    "protected": "The branch is protected, and GitHub refused the repair.",
    "signatures": "The branch takes only signed commits, and GitHub refused the repair.",
    "unsigned": "The base takes only signed commits, and Gantry has no key to sign a repair.",
    "workflows": "The repair changes a workflow, and the App lacks the `workflows` permission.",
}


def accepted(acceptances: Sequence[Clearance]) -> str:
    keys = fit_items((code(one.key) for one in acceptances), len(acceptances), 2_000, "key", ", ")
    return (
        f"**{counted(len(acceptances), 'finding')} accepted** by {who_and_why(acceptances[0])}\n\n"
        f"This holds across later pushes, for {keys}"
    )


def unknown_keys(keys: Sequence[str]) -> str:
    named = ", ".join(code(clip(key, 64)) for key in keys[:10])
    return f"Nothing was accepted: {named} is not the key of an open finding that can be accepted."


def misplaced_key(key: str) -> str:
    typed = code(f"/gantry accept {key} REASON")
    return f"Nothing was accepted. To accept one finding, give its whole key first: {typed}."


def repaired(guarded: GuardResult, commit: str) -> str:
    return f"{guarded.links.commit(commit)} puts the dropped changes back. No gate ran on it."


def noting_broken(text: str, broken: Sequence[Finding]) -> str:
    """What is said of a repair, with what it leaves broken."""
    items = (
        f"- {code(f'{clip(one.path, 200)}:{one.line}')} {with_names(clip(one.reason, 300))}"
        for one in broken
    )
    listing = fit_items(items, len(broken), 4_000, "place")
    warning = "**The repair leaves code broken**, to be mended by hand:"
    return f"{text}\n\n{warning}\n\n{listing}" if broken else text


def patch_instead(guarded: GuardResult, patch: str, refusal: str | None = None) -> str:
    """The repair for someone else to push. `refusal` is why GitHub refused it, if it was tried."""
    why = "Gantry doesn't push to forks or to the default branch."
    if refusal:
        why = _REFUSALS.get(refusal, "GitHub refused the repair.")
    if shown := _to_apply(patch):
        return f"{why} {shown}"
    audit = guarded.audit
    command = f"gantry audit --pr {audit.base} {audit.head} --repair"
    return (
        f"{why} The patch can't be shown exactly in a comment. This makes it in a clone, "
        f"unaware of what was accepted here or lost in a force-push:\n\n{fenced(command, 'sh')}"
    )


def repair_opened(number: int, url: str) -> str:
    opened = link(f"Pull request {number}", url)
    return f"{opened} is open, to put the dropped changes back. No gate ran on it."


def landing_patch_instead(guarded: GuardResult, patch: str, refusal: str) -> str:
    """GitHub refused the branch of a merged pull request's repair."""
    why = _REFUSALS.get(refusal, "GitHub refused the repair.")
    remedy = "Let the App push branches named `gantry/repair-*`"
    if refusal == "unsigned":
        remedy = "Have the operator give it one"
    otherwise = f"The patch can't be shown exactly in a comment. {remedy}, and ask again."
    return f"{why} {_to_apply(patch, guarded.names['main']) or otherwise}"


def branch_instead(guarded: GuardResult, patch: str, branch: str) -> str:
    """GitHub took the repair's branch, and refused its pull request."""
    why = f"GitHub refused to open a pull request. You can open one from {code(branch)}."
    return f"{why} {_to_apply(patch, guarded.names['main']) or 'No gate ran on it.'}"


def _to_apply(patch: str, branch: str | None = None) -> str | None:
    """None for a patch that would have to be escaped or cut, and so would no longer apply."""
    block = fenced(patch, "diff")
    if patch not in block or len(block.encode()) > _PATCH_BYTES:
        return None
    where = f" on {code(clip(branch, 100))}" if branch else ""
    how = f"To put the dropped changes back, pass this to `git apply`{where}. No gate ran on it."
    return f"{how}\n\n{block}"
