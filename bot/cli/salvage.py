"""`gantry salvage`: show, save, restore and dismiss unverified work."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import click

from bot.cli.common import BadInput, json_option
from bot.git.branches import current_branch
from bot.git.repo import Repo
from bot.git.user import user_name, with_user_settings
from bot.report.salvage import salvage_json, salvage_lines
from bot.report.text import counted, printable
from bot.salvage.manifests import SalvageError, dismiss, find
from bot.salvage.restore import WouldOverwrite, restore
from bot.salvage.save import save
from bot.salvage.states import look
from bot.saved_work import Salvage

# Unlike the other commands' option it has no default, since it may stand in either of two places.
_repo_option = click.option(
    "--repo",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The repository; the current folder by default.",
)


@dataclass(frozen=True)
class _Shared:
    """The options that were given before the subcommand."""

    folder: Path | None
    as_json: bool

    def repo(self, folder: Path | None) -> Repo:
        named = folder or self.folder
        return with_user_settings(Repo.discover(named or Path(), is_named=bool(named)))

    def paths(self, repo: Repo, folder: Path | None, typed: Iterable[str]) -> list[str]:
        """From the top of the tree. As in git, they are typed from the folder one works in."""
        top = repo.work_tree or repo.git_dir
        start = (folder or self.folder or Path()).resolve()
        return [os.path.relpath(start / path, top) for path in typed]


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (SalvageError, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise BadInput(printable(str(error))) from error


@click.group("salvage", cls=_Group, invoke_without_command=True)
@_repo_option
@json_option
@click.pass_context
def salvage_command(context: click.Context, folder: Path | None, as_json: bool) -> None:
    """Show saved work and what became of it; save, restore or dismiss it."""
    if as_json and context.invoked_subcommand in ("restore", "dismiss"):
        raise click.UsageError("--json goes with show and save only.")
    context.obj = _Shared(folder, as_json)
    if context.invoked_subcommand is None:
        context.invoke(_show)


@salvage_command.command("show")
@click.argument("name", metavar="[ID]", required=False)
@_repo_option
@json_option
@click.pass_obj
def _show(shared: _Shared, name: str | None, folder: Path | None, as_json: bool) -> None:
    """Show all saved work, or one manifest in full. Changes nothing."""
    repo = shared.repo(folder)
    salvage = look(repo, only=find(repo, name).id if name else None)
    _print(salvage, as_json or shared.as_json, in_full=bool(name))


@salvage_command.command("save")
@click.option("-m", "--message", default="", help="What the work was meant to do.")
@_repo_option
@json_option
@click.pass_obj
def _save(shared: _Shared, message: str, folder: Path | None, as_json: bool) -> None:
    """Record a checkout's uncommitted work. Its files and index stay as they are."""
    repo = shared.repo(folder)
    manifest = save(repo, repo, reason="manual", branch=current_branch(repo), intent=message)
    as_json = as_json or shared.as_json
    if manifest or as_json:
        _print(look(repo, only=manifest.id) if manifest else Salvage(), as_json)
    else:
        click.echo("Nothing to save: the checkout is clean.")


@salvage_command.command("restore")
@click.argument("name", metavar="ID")
@click.argument("paths", nargs=-1)
@_repo_option
@click.pass_obj
def _restore(shared: _Shared, name: str, paths: tuple[str, ...], folder: Path | None) -> None:
    """Put saved changes back into the files. Never overwrites other uncommitted work."""
    repo = shared.repo(folder)
    manifest = find(repo, name)
    try:
        done = restore(repo, manifest, shared.paths(repo, folder, paths))
    except WouldOverwrite as error:
        _refuse(error)
    rows = [
        *(("conflict" if path in done.conflicts else "restored", path) for path in done.written),
        *(("present", path) for path in done.present),
        *(("skipped", f"{path}: {reason}") for path, reason in done.skipped.items()),
    ]
    for outcome, text in rows:
        click.echo(f"{outcome:<8}  {printable(text)}")
    if done.written:
        click.echo(f"Restored {counted(len(done.written), 'path')}. This work is unverified.")
    else:
        click.echo("No file was changed.")
    if manifest.branch and manifest.branch != current_branch(repo):
        click.echo(f"It was saved on {printable(manifest.branch)}, which is not checked out here.")
    if done.conflicts:
        click.echo(f"Resolve the conflict markers in {counted(len(done.conflicts), 'file')}.")
    if done.conflicts or done.skipped:
        raise SystemExit(1)


@salvage_command.command("dismiss")
@click.argument("name", metavar="ID")
@click.argument("paths", nargs=-1)
@click.option("--by", help="Who decided it; git's user.name by default.")
@click.option("--reason", default="", help="Why the work isn't needed.")
@_repo_option
@click.pass_obj
def _dismiss(
    shared: _Shared,
    name: str,
    paths: tuple[str, ...],
    by: str | None,
    reason: str,
    folder: Path | None,
) -> None:
    """Let saved work go, or some paths of it. The snapshot and the manifest are kept."""
    repo = shared.repo(folder)
    by = by or user_name(repo)
    if not by:
        raise BadInput("Say who lets this work go: pass --by NAME, or set git's user.name.")
    fresh = dismiss(repo, name, by=by, reason=reason, paths=shared.paths(repo, folder, paths))
    click.echo(f"Dismissed {counted(len(fresh), 'path')} as {printable(by)}. The snapshot is kept.")


def _print(salvage: Salvage, as_json: bool, *, in_full: bool = False) -> None:
    if as_json:
        click.echo(json.dumps(salvage_json(salvage), indent=2))
    else:
        click.echo("\n".join(salvage_lines(salvage, in_full=in_full)))


def _refuse(error: WouldOverwrite) -> NoReturn:
    listed = "".join(f"\n  {printable(path)}" for path in error.paths)
    advice = "Commit or move those files, or name the other paths to restore only them."
    raise click.ClickException(f"{error}{listed}\n{advice}")
