"""What `gantry doctor` looks at. It changes no setting, schema or repository."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from bot.agents.operator import Operator, OperatorError, SetupError
from bot.agents.sandbox import Sandbox, SandboxError, open_sandbox
from bot.agents.smoke_test import try_agent
from bot.cli.diagnosis import Diagnosis
from bot.cli.doctor_repository import try_repository
from bot.git.repo import OLDEST_GIT, Repo, git_version
from bot.git.signing import KeyFile, SigningError
from bot.github.app import App
from bot.github.errors import GitHubError, Unavailable
from bot.github.grants import Lack, lacking
from bot.github.model import AppIdentity, Installation
from bot.run.signing import operators_key
from bot.service.credentials import load_credentials, unset_variables
from bot.service.database import is_sqlite, open_database
from bot.settings import Settings, SettingsError

_LOW_DISK = 1 << 30


def examine(*, call_model: bool, repo: Repo | None = None) -> Iterator[Diagnosis]:
    yield _git()
    try:
        settings = Settings.load()
    except SettingsError as error:
        for fault in str(error).splitlines():
            yield Diagnosis("FAIL", "settings", fault, "Correct it; the other checks depend on it.")
        return
    yield _home(settings.home)
    yield from _runs(settings, call_model, repo)
    yield _database(settings)
    yield from _github(settings)


def _git() -> Diagnosis:
    fix = f"Install git {'.'.join(map(str, OLDEST_GIT))} or newer."
    try:
        version = git_version()
    except FileNotFoundError:
        return Diagnosis("FAIL", "git", "It is not on PATH.", fix)
    name = ".".join(map(str, version))
    if version < OLDEST_GIT:
        return Diagnosis("FAIL", "git", f"{name} is too old.", fix)
    return Diagnosis("ok", "git", name)


def _home(home: Path) -> Diagnosis:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home):
            free = shutil.disk_usage(home).free
    except OSError as error:
        fix = "Set GANTRY_HOME to a folder that this user can write."
        return Diagnosis("FAIL", "home", f"{home} can't be written ({error.strerror}).", fix)
    finding = f"{home}, {free / (1 << 30):.1f} GB free"
    if free < _LOW_DISK:
        return Diagnosis(
            "note", "home", finding, "Free some space; runs keep clones and caches here."
        )
    return Diagnosis("ok", "home", finding)


def _runs(settings: Settings, call_model: bool, repo: Repo | None) -> Iterator[Diagnosis]:
    try:
        operator = Operator.load(settings.operator_file)
    except OperatorError as error:
        yield Diagnosis(
            "FAIL", "operator", str(error), "Correct the file; docs/agents.md lists its keys."
        )
        return
    if key := operators_key(operator):
        yield _signing(key)
    sandbox, key_file = None, settings.github_private_key_file
    try:
        sandbox = open_sandbox(
            settings.sandbox or "bwrap", operator, hidden=[key_file] if key_file else []
        )
    except SandboxError as error:
        yield Diagnosis("FAIL", "sandbox", error.cause, error.fix)
    else:
        off = "It is off, so a pull request's code can read all that Gantry can."
        yield (
            Diagnosis("ok", "sandbox", "bubblewrap starts")
            if sandbox
            else Diagnosis("note", "sandbox", off, "Set GANTRY_SANDBOX=bwrap.")
        )
    yield _agent(settings.agent, operator, sandbox, call_model)
    if repo and (sandbox or settings.sandbox == "none"):
        yield from try_repository(repo, settings.home, operator, sandbox)
    elif repo:
        yield Diagnosis("note", "gate", "It was not tried.", "Mend the sandbox first.")


def _signing(key: KeyFile) -> Diagnosis:
    try:
        key.check()
    except SigningError as error:
        fix = "Give `signing` a key with no passphrase, and install openssh-client or gnupg."
        return Diagnosis("FAIL", "signing", str(error), fix)
    return Diagnosis("ok", "signing", f"{key.path} signs for {key.committer.email}")


def _agent(
    choice: str | None, operator: Operator, sandbox: Sandbox | None, call_model: bool
) -> Diagnosis:
    if not choice:
        fix = f"Set GANTRY_AGENT to {', '.join(operator.agents)} or a shell command."
        return Diagnosis(
            "note", "agent", "None is chosen. Only the merge proof works without one.", fix
        )
    try:
        agent = operator.agent(choice, allow_command=True)
        finding = try_agent(agent, operator, sandbox, call_model=call_model)
    except SetupError as error:
        return Diagnosis("FAIL", "agent", error.cause, error.fix)
    if operator.budget.usd and not agent.reports_cost:
        fix = "Give the agent `prices` in operator.yml, or limit minutes and attempts."
        return Diagnosis(
            "note", "agent", f"{finding}; it reports no cost, so budget.usd can't stop it", fix
        )
    return Diagnosis("ok", "agent", finding)


def _database(settings: Settings) -> Diagnosis:
    try:
        engine = open_database(settings)
    except SettingsError as error:
        return Diagnosis("FAIL", "database", str(error), "Correct GANTRY_DATABASE_URL.")
    try:
        with engine.connect() as connection:
            sa.inspect(connection).get_table_names()
            may_create = is_sqlite(engine) or connection.scalar(
                sa.select(
                    sa.func.has_database_privilege(sa.func.current_database(), "CREATE")
                    & sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE")
                )
            )
    except sa.exc.DBAPIError as error:
        fix = "Check GANTRY_DATABASE_URL, and that its folder exists or its server is up."
        return Diagnosis("FAIL", "database", f"{engine.url} can't be used: {error.orig}", fix)
    finally:
        engine.dispose()
    if not may_create:
        finding = f"The user of {engine.url} may not create tables and schemas."
        return Diagnosis("FAIL", "database", finding, "Make that user the database's owner.")
    return Diagnosis("ok", "database", str(engine.url))


def _github(settings: Settings) -> Iterator[Diagnosis]:
    key_fix = "Point GITHUB_PRIVATE_KEY_FILE at the .pem file that GitHub made for the App."
    try:
        if not (credentials := load_credentials(settings)):
            yield _no_credentials(unset_variables(settings))
            return
        app = App(credentials.app_id, credentials.private_key, credentials.api_url)
    except (SettingsError, ValueError) as error:
        yield Diagnosis("FAIL", "app", str(error), key_fix)
        return
    try:
        identity, installations = app.identity, app.installations()
    except Unavailable as error:
        yield Diagnosis(
            "FAIL", "app", str(error), f"Check that this machine reaches {credentials.api_url}."
        )
    except GitHubError as error:
        fix = (
            "Check GITHUB_API_URL, that the key belongs to GITHUB_APP_ID, and this machine's clock."
        )
        yield Diagnosis("FAIL", "app", str(error), fix)
    else:
        yield Diagnosis("ok", "app", f"{identity.slug} (id {identity.id})")
        yield from _permissions(identity, installations)


def _no_credentials(unset: list[str]) -> Diagnosis:
    fix = f"Start `gantry serve` and open the link that it prints, or set {', '.join(unset)}."
    if len(unset) == 3:
        return Diagnosis("note", "app", "None is set up. Local commands need none.", fix)
    return Diagnosis("FAIL", "app", "Its settings are incomplete.", fix)


def _permissions(app: AppIdentity, installations: list[Installation]) -> Iterator[Diagnosis]:
    lacks = lacking(app.permissions, app.events)
    fix = "Add that under Permissions & events in the App's settings on GitHub."
    yield from _lacks("permissions", "The App", lacks, fix)
    if not lacks:
        yield Diagnosis("ok", "permissions", "as in app.yaml")
    if not installations:
        fix = f"Install it: {app.html_url}/installations/new"
        yield Diagnosis("FAIL", "installed", "The App is installed nowhere.", fix)
    for each in installations:
        name = f"Installation {each.id}"
        # What is optional, and the App doesn't ask for, no owner can accept.
        own = [one for one in lacking(each.permissions, None) if not (one.cost and one in lacks)]
        if each.suspended_at:
            yield Diagnosis(
                "note", "installed", f"{name} is suspended.", f"Unsuspend it: {each.html_url}"
            )
        elif own:
            fix = f"Have its owner accept the App's new permissions: {each.html_url}"
            yield from _lacks("installed", name, own, fix)
        else:
            yield Diagnosis("ok", "installed", name)


def _lacks(topic: str, who: str, lacks: list[Lack], fix: str) -> Iterator[Diagnosis]:
    if needed := [lack.name for lack in lacks if not lack.cost]:
        yield Diagnosis("FAIL", topic, f"{who} lacks {', '.join(needed)}.", fix)
    yield from (Diagnosis("note", topic, f"{who} lacks {one}.", fix) for one in lacks if one.cost)
