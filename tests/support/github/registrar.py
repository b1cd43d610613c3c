"""GitHub's pages for creating an App from a manifest, and the Apps that came of them."""

import json
import re
import secrets
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

from flask import redirect, render_template_string, request

_CODE_SECONDS = 3600
_NAME_FORM = """<title>Create GitHub App</title><form method="post">
<input type="hidden" name="manifest" value="{{ request.form.manifest }}">
<label>GitHub App name <input name="name" value="{{ name }}"></label>
<p role="alert">Name is already taken</p><button>Create GitHub App</button></form>"""


@dataclass
class Registration:
    manifest: dict
    slug: str
    owner: str
    code_expires: float = field(default_factory=lambda: time.time() + _CODE_SECONDS)


class Registrar:
    """Many Apps may be registered. The stand-in serves the one whose code was converted last."""

    person = "admin"  # Who is signed in.

    def __init__(self, github):
        self.organisations = {"acme"}  # Those in which that person may create Apps.
        self.taken = set()  # The slugs of all Apps on this GitHub.
        self.served = None
        self._github = github

    @property
    def owner(self):
        return self.served.owner if self.served else self.person

    def may_install_on(self, account):
        return not self.served or self.served.manifest.get("public") or account == self.owner

    def expire_codes(self):
        for registration in self._github.manifest_codes.values():
            registration.code_expires = 0

    def convert(self, code):
        """A code works once, within an hour. Gives None for any other."""
        github = self._github
        registration = github.manifest_codes.pop(code, None)
        if not registration or registration.code_expires < time.time():
            return None
        self.served, github.manifest = registration, registration.manifest
        github.slug, github.bot = registration.slug, f"{registration.slug}[bot]"
        github.webhook_url = registration.manifest["hook_attributes"]["url"]
        return registration

    def add_pages(self, site):
        for owner in "", "/organizations/<organisation>":
            site.add_url_rule(f"{owner}/settings/apps/new", None, self._register, methods=["POST"])
        site.add_url_rule("/apps/<slug>/installations/new", None, self._install)

    def _register(self, organisation=None):
        """As if the person pressed "Create GitHub App" at once."""
        if organisation and organisation not in self.organisations:
            return "Page not found", 404
        manifest = json.loads(request.form["manifest"])
        name = manifest["name"] = request.form.get("name", manifest.get("name", ""))
        if problem := _manifest_problem(manifest):
            return f"Invalid GitHub App configuration: {problem}", 422
        slug = re.sub(r"\W+", "-", name.lower()).strip("-")
        if slug in self.taken:
            return render_template_string(_NAME_FORM, name=name), 422
        self.taken.add(slug)
        code = secrets.token_hex(20)
        self._github.manifest_codes[code] = Registration(
            manifest, slug, organisation or self.person
        )
        if not self.served:
            self._ping(manifest)
        query = urlencode({"code": code, "state": request.args.get("state", "")})
        return redirect(f"{manifest['redirect_url']}?{query}")

    def _ping(self, manifest):
        """It goes out with the registration, so before anyone knows the webhook secret."""
        self._github.webhook_url = manifest["hook_attributes"]["url"]
        self._github.courier.post("ping", {"zen": "Half measures are as bad as nothing at all."})
        self._github.flush()

    def _install(self, slug):
        if slug != self._github.slug:
            return "Page not found", 404
        return f"<title>Install</title><h1>Install {slug} on {self.owner}</h1>"


def _manifest_problem(manifest):
    # GitHub also refuses a hook on loopback, which is the only kind that a test has.
    if not (manifest.get("url") and manifest.get("hook_attributes", {}).get("url")):
        return "url wasn't supplied"
    if len(manifest["name"]) > 34:
        return "the name is too long"
    if len(manifest.get("callback_urls", ())) > 10:
        return "there are too many callback URLs"
    if {"installation", "installation_repositories"} & set(manifest.get("default_events", ())):
        return "default events are not supported"
    return None
