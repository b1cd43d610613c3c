"""Install Gantry as a user would, and use it far from the checkout.

Only its dependencies are borrowed from the tests' environment, so that no network is needed.
"""

import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.programs import PROJECT
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

OFFLINE = ["--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir"]
DECLARED = [
    *map(
        Requirement,
        tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"],
    )
]

# What `gantry run` leaves unread: the manifest, the pages and the comment.
THE_REST = """
import sys
import bot
from bot.report.links import Links
from bot.report.run.comment import run_comment
from bot.service import processes
from bot.service.web.app import create_app
from bot.service.web.pages.setup import setup_link

assert bot.__file__.startswith(sys.prefix), bot.__file__
service = processes.open_service()
print(create_app(service).test_client().get(setup_link(service)).text)
print(run_comment(service.journal.state(sys.argv[1]), Links()))
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def image_sources(folder):
    """Copy what the Dockerfile copies, which is the least that a build may need."""
    dockerfile = (PROJECT / "manifests/Dockerfile").read_text()
    names = {*" ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", dockerfile, re.M)).split()}
    let_through = (PROJECT / "manifests/Dockerfile.dockerignore").read_text()
    assert names == set(re.findall(r"^!(.+)", let_through, re.M))
    for name in names:
        if (PROJECT / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(PROJECT / name, folder / name, symlinks=True, ignore=ignore)
        else:
            shutil.copy(PROJECT / name, folder)


def wheel(source):
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", *OFFLINE, "--no-deps", "--wheel-dir=..", ".", cwd=source.path)
    return next(source.path.parent.glob("*.whl"))


def git_url(source):
    shutil.copy(PROJECT / ".gitignore", source.path)
    source.commit("Release")
    return f"git+{source.path.as_uri()}"


def files(package):
    found = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package): path.read_bytes() for path in found if path.is_file()}


@pytest.mark.parametrize("distribute", [wheel, git_url])
def test_an_install_is_whole_and_works_outside_the_checkout(distribute, tmp_path, checkout):
    source, prefix = Checkout.init(tmp_path / "source"), tmp_path / "venv"
    image_sources(source.path)
    shipped = files(source.path / "bot")
    venv.create(prefix, symlinks=True)
    python, gantry = prefix / "bin/python", prefix / "bin/gantry"
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    options = [*OFFLINE, "--no-deps", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *options, distribute(source), cwd=tmp_path)
    shutil.rmtree(source.path)
    assert files(site / "bot") == shipped
    assert (site / "bot/github/app.yaml").read_text() == (PROJECT / "app.yaml").read_text()

    checkout.commit("Start", {"PLAN.md": "- [ ] Greet\n"})
    run(gantry, "run", "--agent=echo hello > hello", "--gate=true", cwd=checkout.path)
    status = json.loads(run(gantry, "status", "--json", cwd=checkout.path))
    assert checkout.read(status["chunks"][0]["commit"], "hello") == "hello\n"
    shown = run(python, "-c", THE_REST, status["run"], cwd=tmp_path)
    assert "Merge queues" in shown
    assert "Done: 1 chunk built" in shown


def test_the_package_links_to_the_one_list_of_permissions():
    assert (PROJECT / "bot/github/app.yaml").resolve() == (PROJECT / "app.yaml").resolve()


def test_every_import_is_a_declared_dependency():
    imported = set()
    for file in (PROJECT / "bot").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    foreign = imported - sys.stdlib_module_names - {"bot"}
    needed = {canonicalize_name(providers[name][0]) for name in foreign}
    with_flask_and_pydantic = {"itsdangerous", "markupsafe", "werkzeug", "pydantic-core"}
    assert needed - with_flask_and_pydantic <= {canonicalize_name(each.name) for each in DECLARED}


def test_the_pinned_versions_meet_the_declared_ones():
    lines = (line.split("==") for line in (PROJECT / "requirements.txt").read_text().split())
    pinned = {canonicalize_name(name): version for name, version in lines}
    for each in DECLARED:
        assert pinned[canonicalize_name(each.name)] in each.specifier
