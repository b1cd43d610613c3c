"""The names of package managers under `network.allow`, with the real programs.

Each is asked without a network, and downloads only from a mirror on loopback.
"""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from bot.agents.operator import OperatorError
from bot.agents.package_managers import QUESTIONS
from bot.agents.sandbox import SYSTEM_PATH, SandboxError
from tests.agents.listeners import listening
from tests.support.docs import Page
from tests.support.programs import program

pytestmark = pytest.mark.slow

HOST = "mirror.localhost"
URL = f"http://{HOST}"
# For each: its program, the variables that choose the mirror, and a command that downloads.
CLIENTS = {
    "pip": (
        "python3",
        {"PIP_INDEX_URL": URL, "PIP_TRUSTED_HOST": HOST},
        f"{sys.executable} -m pip download --disable-pip-version-check absent",
    ),
    "npm": ("npm", {"npm_config_registry": URL}, "npm view --no-update-notifier absent"),
    "go": (
        "go",
        {"GOPROXY": f"{URL},off", "GOSUMDB": "off"},
        "go mod download absent.localhost/a@v1.0.0",
    ),
    "maven": ("mvn", {"MAVEN_OPTS": "-Duser.home={tools}"}, "mvn --batch-mode a:absent:1:goal"),
    "bundler": (
        "ruby",
        {"BUNDLE_MIRROR__ALL": URL},
        "echo \"source 'http://source.localhost'; gem 'absent'\" > Gemfile; "
        'ruby -e \'load Gem.bin_path("bundler", "bundle")\' lock',
    ),
    "composer": (
        "composer",
        {"COMPOSER_HOME": "{tools}"},
        "composer --no-cache show --all a/absent",
    ),
}
SETTINGS = {
    ".m2/settings.xml": f"<settings><mirrors><mirror><id>a</id><url>{URL}</url>"
    "<mirrorOf>*</mirrorOf></mirror></mirrors>"
    "<localRepository>/tmp/m2</localRepository></settings>",
    "config.json": '{"config": {"secure-http": false}, '
    f'"repositories": {{"packagist": {{"type": "composer", "url": "{URL}"}}}}}}',
}


@pytest.fixture
def hosts_of(boxed):
    program("tinyproxy"), program("socat")

    def hosts_of(*allow, toolchains=(), **variables):
        repositories = {"acme/*": {"variables": variables}}
        boxed.configure(network={"allow": allow}, repositories=repositories, toolchains=toolchains)
        return boxed.runner().network_limit.hosts

    return hosts_of


@pytest.mark.parametrize("name", CLIENTS)
def test_a_package_manager_names_its_mirror_and_reaches_it(boxed, hosts_of, tmp_path, name):
    """The mirror is behind a proxy of the operator's, so its name is never looked up."""
    client, variables, download = CLIENTS[name]
    program(client, SYSTEM_PATH)
    tools = tmp_path / "tools"
    (tools / ".m2").mkdir(parents=True)
    for file, content in SETTINGS.items():
        (tools / file).write_text(content)
    variables = {key: value.format(tools=tools) for key, value in variables.items()}
    toolchains = [str(tools), sys.prefix, sys.base_prefix]

    with listening(answer=lambda request: request.send(404)) as own:
        # Without `localhost`, a client would take the mirror for a server of the stage's own.
        hosts = hosts_of(name, "localhost", toolchains=toolchains, HTTP_PROXY=own.url, **variables)
        assert hosts == (HOST, "localhost")
        outcome = boxed.command(download, network=True)

    assert {urlsplit(request.path).hostname for request in own.requests} == {HOST}, outcome.tail
    assert not outcome.refused_hosts


def test_without_a_mirror_pip_stands_for_its_index_and_the_host_of_its_files(hosts_of):
    usage = [sys.executable, "-m", "pip", "--isolated", "index", "--help"]
    wide = {"COLUMNS": "500", "PIP_CONFIG_FILE": "/dev/null"}
    [index] = re.findall(
        r"default\s+(https://\S+)\)", subprocess.check_output(usage, env=wide, text=True)
    )

    first, _files, extra = hosts_of("pip", PIP_EXTRA_INDEX_URL=f"http://me:a,b.c@{HOST}:81/simple")

    assert (first, extra) == (urlsplit(index).hostname, HOST)


def test_gantrys_own_pip_answers_where_the_sandbox_has_none(hosts_of):
    assert hosts_of("uv", PATH="/nowhere", PIP_INDEX_URL=URL) == (HOST,)


def test_without_a_mirror_go_and_bundler_each_stand_for_two_hosts(hosts_of):
    program("go", SYSTEM_PATH), program("ruby", SYSTEM_PATH)

    assert [len(hosts_of(name)) for name in ("go", "bundler")] == [2, 2]


def test_one_that_does_not_answer_is_named(hosts_of):
    with pytest.raises(SandboxError, match=r"names npm, .*toolchains.*name its hosts"):
        hosts_of("npm", PATH="/nowhere")


def test_one_that_cannot_be_asked_is_not_taken_for_a_host(hosts_of):
    with pytest.raises(OperatorError, match=r"cargo can't be asked .* name them"):
        hosts_of("Cargo")


def test_the_manual_names_each():
    assert [name for name in QUESTIONS if f"`{name}`" not in Page("security.md").text] == []
