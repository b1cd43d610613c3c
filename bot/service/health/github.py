"""Whether GitHub knows the App, has it installed, and gets its deliveries through."""

from collections.abc import Iterator

from pydantic import ValidationError

from bot.github.app import App
from bot.github.errors import GitHubError, Unavailable
from bot.github.grants import Lack, lacking
from bot.github.model import AppIdentity, Installation
from bot.service.credentials import load_credentials, unset_variables
from bot.service.health.deliveries import check_deliveries
from bot.service.health.diagnosis import Diagnosis
from bot.settings import Settings, SettingsError


def check_github(settings: Settings, *, is_needed: bool = False) -> Iterator[Diagnosis]:
    """Unless an App `is_needed`, having none is no failure."""
    key_fix = "Point GITHUB_PRIVATE_KEY_FILE at the .pem file that GitHub made for the App."
    try:
        if not (credentials := load_credentials(settings)):
            yield _no_credentials(unset_variables(settings), is_needed)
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
    except (GitHubError, ValidationError) as error:
        fix = (
            "Check GITHUB_API_URL, that the key belongs to GITHUB_APP_ID, and this machine's clock."
        )
        yield Diagnosis("FAIL", "app", str(error), fix)
    else:
        yield Diagnosis("ok", "app", f"{identity.slug} (id {identity.id})")
        yield from _permissions(identity, installations)
        yield _deliveries(app)


def _deliveries(app: App) -> Diagnosis:
    try:
        return check_deliveries(app.latest_deliveries())
    except (GitHubError, ValidationError) as error:
        fix = "Try again, or see Recent Deliveries under Advanced in the App's settings."
        return Diagnosis("FAIL", "deliveries", f"Their log can't be read. {error}", fix)


def _no_credentials(unset: list[str], is_needed: bool) -> Diagnosis:
    if is_needed and len(unset) == 3:
        fix = "Open the set-up link that Gantry printed at its start."
        return Diagnosis("FAIL", "app", "None is set up, and workers wait for one.", fix)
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
    is_idle = all(each.suspended_at for each in installations)
    for each in installations:
        name = f"Installation {each.id}" + (f" ({each.account})" if each.account else "")
        # What is optional, and the App doesn't ask for, no owner can accept.
        own = [one for one in lacking(each.permissions, None) if not (one.cost and one in lacks)]
        if each.suspended_at:
            fix = f"Unsuspend it: {each.html_url}"
            yield Diagnosis(
                "FAIL" if is_idle else "note", "installed", f"{name} is suspended.", fix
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
