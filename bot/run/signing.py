"""Which key signs the commits that Gantry pushes."""

from dataclasses import replace

from bot.agents.operator import Operator
from bot.git.commits import Identity
from bot.git.signing import KeyFile, SigningError, UsersKey
from bot.git.user import signs_commits
from bot.run.host import Host
from bot.run.stops import Halt


def operators_key(operator: Operator) -> KeyFile | None:
    signing = operator.signing
    return KeyFile(signing.key, Identity(signing.name, signing.email)) if signing else None


def signing_author(host: Host) -> Identity:
    """A person's own key comes first. The operator's is tried now, before any agent is paid."""
    if not host.shared and signs_commits(host.origin.store):
        return replace(host.author, signer=UsersKey(host.origin.store))
    if not (key := operators_key(host.operator)):
        return host.author
    try:
        key.check()
    except SigningError as error:
        raise Halt("config", str(error)) from error
    return replace(host.author, signer=key)
