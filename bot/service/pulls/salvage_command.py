"""`/gantry salvage`: show the work that a pull request's runs saved, or let some of it go.

Any worker may get this job, so the database's copy is the truth, and the clone a cache of it.
"""

import logging

from bot.git.repo import Repo
from bot.report.salvage import salvage_markdown
from bot.report.text import clip, code, inline
from bot.salvage.manifests import SalvageError, dismiss, load
from bot.salvage.states import look
from bot.salvage.transfer import repack, unpack
from bot.service.pulls.clone import GitHubOrigin
from bot.service.pulls.context import CommandContext, Declined

log = logging.getLogger(__name__)


def salvage(context: CommandContext) -> str:
    journal, words = context.service.journal, context.request.argument.split(maxsplit=2)
    if words and (words[0].lower() != "dismiss" or len(words) < 2):
        raise Declined("Write `/gantry salvage`, or `/gantry salvage dismiss ID [REASON]`.")
    runs = context.store.run_ids()
    run_of = {manifest: run for run in runs for manifest in journal.state(run).salvage}
    if not run_of:
        return "No run of this pull request has left unfinished work."

    remote = GitHubOrigin(context.client, context.service.settings.home).remote(write=False)
    remote.tip(context.pull.base.ref)
    tip = remote.fetch(f"refs/pull/{context.pull.number}/head")  # It outlives a deleted branch.
    absent = [each for each, run in run_of.items() if not _bring(context, remote.store, run, each)]
    if words:
        _dismiss(context, remote.store, run_of, words[1], "".join(words[2:]))
    notes = [f"{code(each)} is kept, but could not be read on this machine." for each in absent]
    return "\n\n".join([*notes, salvage_markdown(look(remote.store, runs, tip))])


def _bring(context: CommandContext, store: Repo, run_id: str, manifest: str) -> bool:
    if not (packed := context.service.journal.blob(run_id, _blob(manifest))):
        return load(store, manifest) is not None  # Too large or too secret to leave its machine.
    try:
        unpack(store, packed)
    except SalvageError as error:
        log.warning("Could not unpack %s: %s", manifest, error)
        return False
    return True


def _dismiss(
    context: CommandContext, store: Repo, run_of: dict[str, str], typed: str, reason: str
) -> None:
    # Looked up among this pull request's own, since the clone also holds every other's.
    prefix = typed.strip("`").lower()
    matching = [manifest for manifest in run_of if prefix and manifest.startswith(prefix)]
    if len(matching) != 1:
        shown = code(clip(prefix, 40))
        raise Declined(f"{shown} is not the id of one piece of this pull request's saved work.")
    [manifest], journal = matching, context.service.journal
    try:
        dismiss(store, manifest, by=context.request.by, reason=reason)
        if packed := journal.blob(run_of[manifest], _blob(manifest)):
            journal.put_blob(run_of[manifest], _blob(manifest), repack(store, packed))
    except SalvageError as error:
        raise Declined(inline(str(error))) from None


def _blob(manifest: str) -> str:
    return f"salvage/{manifest}.bundle"
