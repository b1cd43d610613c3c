"""What a person can do about a push that was refused."""

from bot.git.remote import PushRefused, Refusal
from bot.journal.values import HaltReason
from bot.run.context import Run
from bot.run.stops import Halt

_REFUSALS: dict[Refusal, tuple[HaltReason, str]] = {
    "protected": (
        "push_protected",
        "The branch is protected against Gantry's pushes. Let the App bypass that rule.",
    ),
    "signatures": (
        "push_signatures",
        "The branch takes only commits with a verified signature. Set `signing` in operator.yml "
        "to a key of a GitHub account's, and start another run; or let the App bypass that rule.",
    ),
    "linear_history": (
        "push_linear_history",
        "The branch requires a linear history, and a fold is a merge commit. "
        "Let the App bypass that rule, or rebase the branch yourself.",
    ),
    "workflows": (
        "push_workflows",
        "The push changes .github/workflows, which needs the workflows permission. "
        "Grant it to the App, or merge the base branch in yourself.",
    ),
    "secret": (
        "push_secret",
        "GitHub's push protection found a secret in a commit; its answer says where. "
        "If the secret is real, revoke it, cancel this run and start another. "
        "If it is not, allow it at GitHub's link, and resume.",
    ),
    "refused": ("push_refused", "The push was refused."),
}


def halt_for(run: Run, refusal: PushRefused) -> Halt:
    reason, message = _REFUSALS.get(refusal.cause, _REFUSALS["refused"])
    return Halt(reason, message, run.redact(str(refusal)))
