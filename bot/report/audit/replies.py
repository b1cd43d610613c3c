"""What the guard answers to Repair and Accept."""

from collections.abc import Sequence

from bot.proof.pull_request.model import Clearance
from bot.report.audit.check import GuardResult, who_and_why
from bot.report.text import clip, code, counted, fenced, fit_items

_PATCH_BYTES = 50_000

CLOSED = "This pull request is closed, so nothing was done."
STALE = (
    "That button belongs to an earlier commit, so nothing was done. "
    "Look at the check on the newest one."
)
NOT_CHECKED = "The audit failed, so nothing was done. The **Gantry merge proof** check says why."
NEEDS_A_REASON = (
    "Nothing was accepted. Say why it is meant: `/gantry accept KEY REASON`, "
    "or `/gantry accept REASON` for every open finding."
)
NOTHING_TO_ACCEPT = "There is nothing to accept. Conflict markers can only be removed."
NOTHING_TO_REPAIR = (
    "There is no dropped change to put back. Contested changes and conflict markers need a person."
)
MOVED = "The branch moved while the repair was made, so nothing was pushed. Ask again."

_REFUSALS = {
    "protected": "The branch is protected, and GitHub refused the repair.",
    "signatures": "The branch takes only signed commits, and GitHub refused the repair.",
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
    return f"Nothing was accepted: {named} is not the key of an open dropped or contested change."


def misplaced_key(key: str) -> str:
    typed = code(f"/gantry accept {key} REASON")
    return f"Nothing was accepted. To accept one finding, give its whole key first: {typed}."


def repaired(guarded: GuardResult, commit: str) -> str:
    return f"{guarded.links.commit(commit)} puts the dropped changes back. No gate ran on it."


def patch_instead(guarded: GuardResult, patch: str, refusal: str | None = None) -> str:
    """The repair for someone else to push. `refusal` is why GitHub refused it, if it was tried."""
    why = "Gantry doesn't push to forks or to the default branch."
    if refusal:
        why = _REFUSALS.get(refusal, "GitHub refused the repair.")
    block = fenced(patch, "diff")
    # A patch that had to be escaped or cut would no longer apply.
    if patch in block and len(block.encode()) <= _PATCH_BYTES:
        how = "To put the dropped changes back, pass this to `git apply`. No gate ran on it."
        return f"{why} {how}\n\n{block}"
    audit = guarded.audit
    command = f"gantry audit --pr {audit.base} {audit.head} --repair"
    return (
        f"{why} The patch can't be shown exactly in a comment. This makes it in a clone, "
        f"unaware of what was accepted here or lost in a force-push:\n\n{fenced(command, 'sh')}"
    )
