"""Deliveries made by hand, for what the stand-in would never send or not in such numbers."""

import hashlib
import hmac
import uuid


def signed(secret, body, event="issue_comment", delivery=None):
    """The headers that GitHub would send with `body`."""
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256="
        + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest(),
    }


def remark(github):
    """The payload of a comment on a pull request that asks nothing of Gantry."""
    repository = github.create_repository("acme/chatter")
    repository.commit("topic", "Change", {"a.txt": "a\n"})
    repository.open_pull("topic").comment("Looks fine to me.")
    payload = github.deliveries[-1].payload
    github.courier.log.clear()  # Or Gantry would ask for these as missed deliveries.
    return payload
