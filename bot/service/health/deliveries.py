"""Judge deliveries by GitHub's own log, since those that fail may never reach Gantry."""

from collections.abc import Sequence
from datetime import UTC

from bot.github.model import Delivery
from bot.github.webhooks import is_handled
from bot.report.text import clip, counted
from bot.service.health.diagnosis import Diagnosis, Verdict

_REFUSED_ALONE = (400, 413)  # For what it held, which says nothing of the next one.
_ADDRESS = (
    "Check that Gantry is running, and that the Webhook URL in the App's settings is its public "
    "address with /webhook added."
)
_FIXES = {
    401: "Give Gantry and the App's settings on GitHub the same webhook secret.",
    503: "Gantry, or a proxy before it, is unavailable. Check its database and its log.",
}


def check_deliveries(attempts: Sequence[Delivery]) -> Diagnosis:
    """`attempts` are the latest, newest first."""
    if not attempts:
        fix = "Open or push to a pull request. If none comes, make the App's webhook active."
        return Diagnosis("note", "deliveries", "GitHub has sent none lately.", fix)
    last = attempts[0]
    which = f"The last ({last.event}, {last.delivered_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC)"
    failed = sum(not attempt.arrived for attempt in attempts)
    share = f"{failed} of the latest {counted(len(attempts), 'attempt')} failed."
    if not last.arrived:
        answer = f"was answered with {last.status_code}"
        if not last.status_code:
            answer = f"got no answer ({clip(last.status, 100) or 'no cause is given'})"
        is_alone = last.status_code in _REFUSED_ALONE and failed < len(attempts)
        fix = "Gantry's log says why." if is_alone else _FIXES.get(last.status_code, _ADDRESS)
        verdict: Verdict = "note" if is_alone else "FAIL"
        return Diagnosis(verdict, "deliveries", f"{which} {answer}. {share}", fix)
    if _is_answered_by_another(attempts):
        finding = f"{which} was answered with {last.status_code}, but not by Gantry."
        return Diagnosis("FAIL", "deliveries", finding, _ADDRESS)
    return Diagnosis(
        "ok", "deliveries", f"{which} arrived. {share}" if failed else f"{which} arrived"
    )


def _is_answered_by_another(attempts: Sequence[Delivery]) -> bool:
    """Many sites say 200 to anything. Gantry says 202 to every first try at these events."""
    for attempt in attempts:
        if attempt.status_code == 202:
            return False
        is_repeat = attempt.redelivery or sum(one.guid == attempt.guid for one in attempts) > 1
        is_queued = attempt.event in ("pull_request", "installation", "installation_repositories")
        if is_queued and is_handled(attempt.event, attempt.action) and not is_repeat:
            return attempt.arrived
    return False
