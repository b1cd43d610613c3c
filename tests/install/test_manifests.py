"""All that can be checked of `manifests/` without a container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import kubernetes_validate
import pytest
import requests
import yaml

from bot.agents.operator import Operator
from bot.service.credentials import Credentials
from bot.settings import Settings
from tests.support.docs import Page
from tests.support.github import eventually
from tests.support.programs import PROJECT, TOOLS, program

pytestmark = pytest.mark.slow

MANIFESTS = PROJECT / "manifests"
DOCKERFILE = (MANIFESTS / "Dockerfile").read_text()
SETTINGS = set(map(Settings.variable, Settings.model_fields))


def tool(name, *args, folder):
    command = [program(name, TOOLS / "conda/bin"), *args]
    environment = {"HOME": folder, "DOCKER_HOST": f"unix://{folder}/no-engine"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def kustomize(folder):
    built = tool("kustomize", "build", folder=folder)
    assert (built.returncode, built.stderr) == (0, "")
    return list(yaml.safe_load_all(built.stdout))


def compose_config(folder):
    return tool("docker-compose", "config", "--format=json", folder=folder)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """The manifests, with the files that the manual has its reader write."""
    folder = shutil.copytree(MANIFESTS, tmp_path_factory.mktemp("clone") / "manifests")
    (folder / ".env").write_text(Page("deployment.md").example("dotenv"))
    (folder / "production").mkdir(exist_ok=True)
    (folder / "production/kustomization.yaml").write_text(Page("deployment.md").example("yaml"))
    return folder


@pytest.fixture(scope="module")
def resources(copy):
    return kustomize(copy / "production")


@pytest.fixture(scope="module")
def pods(resources):
    """Each deployment's pod template, by the command that it runs."""
    templates = [each["spec"]["template"] for each in of_kind(resources, "Deployment")]
    return {container(pod)["args"][0]: pod for pod in templates}


@pytest.fixture(scope="module")
def services(copy):
    done = compose_config(copy)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


def of_kind(resources, kind):
    return [each for each in resources if each["kind"] == kind]


def container(pod):
    [only] = pod["spec"]["containers"]
    return only


@pytest.mark.parametrize(("folder", "version"), [("kubernetes", "1.33"), ("production", "1.37")])
def test_every_resource_fits_the_kubernetes_schema(copy, folder, version):
    built = kustomize(copy / folder)
    assert {"Deployment", "Service", "NetworkPolicy"} <= {each["kind"] for each in built}
    for resource in built:
        assert kubernetes_validate.validate(resource, version, strict=True) == version


def test_the_schema_would_catch_a_misspelt_field(resources):
    [worker] = (each for each in resources if each["metadata"]["name"] == "gantry-worker")
    misspelt = json.loads(json.dumps(worker).replace("procMount", "procMounts"))
    with pytest.raises(kubernetes_validate.ValidationError, match="procMounts"):
        kubernetes_validate.validate(misspelt, "1.33", strict=True)


def test_the_service_and_the_policies_select_the_right_pods(resources, pods):
    def selected(labels):
        return {
            name
            for name, pod in pods.items()
            if labels.items() <= pod["metadata"]["labels"].items()
        }

    [service] = of_kind(resources, "Service")
    assert selected(service["spec"]["selector"]) == {"web"}
    closed, opened = (each["spec"] for each in of_kind(resources, "NetworkPolicy"))
    assert selected(closed["podSelector"]["matchLabels"]) == {"web", "worker"}
    assert (closed["policyTypes"], "ingress" in closed) == (["Ingress", "Egress"], False)
    assert selected(opened["podSelector"]["matchLabels"]) == {"web"}


def test_the_manual_makes_every_secret_that_a_pod_asks_for(pods):
    asked = set(re.findall(r'"secretName": "(.+?)"', json.dumps(pods)))
    for pod in pods.values():
        asked |= {ref["secretRef"]["name"] for ref in container(pod)["envFrom"][1:]}
    manual = (PROJECT / "docs/deployment.md").read_text("utf-8")
    assert asked == set(re.findall(r"create secret generic (\S+)", manual))


def test_no_process_is_root_and_only_workers_are_unconfined(pods, services):
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.M) == ["1000:1000"]
    for name, pod in pods.items():
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert container(pod)["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert services[name]["cap_drop"] == ["ALL"]
        assert ("Unconfined" in str(pod)) == (name == "worker")
        assert ("unconfined" in str(services[name])) == (name == "worker")


def test_a_worker_can_be_given_the_apparmor_profile_as_the_manual_says(tmp_path):
    folder = shutil.copytree(MANIFESTS, tmp_path / "manifests")
    manual = Page("deployment.md")
    [variable] = re.findall(r"`(WORKER_APPARMOR=.+?)`", manual.text)
    [component] = re.findall(r"`(components: .+?)`", manual.text)
    (folder / ".env").write_text(f"{manual.example('dotenv')}{variable}\n")
    (folder / "production").mkdir(exist_ok=True)
    (folder / "production/kustomization.yaml").write_text(f"{manual.example('yaml')}{component}\n")
    [name] = re.findall(r"^profile (\S+)", (folder / "apparmor/gantry-worker").read_text(), re.M)

    services = json.loads(compose_config(folder).stdout)["services"]
    web, worker = of_kind(kustomize(folder / "production"), "Deployment")

    assert f"apparmor={name}" in services["worker"]["security_opt"]
    profile = worker["spec"]["template"]["spec"]["securityContext"]["appArmorProfile"]
    assert profile == {"type": "Localhost", "localhostProfile": name}
    assert kubernetes_validate.validate(worker, "1.33", strict=True) == "1.33"
    assert name not in str([web, services["web"]["security_opt"]])


def test_every_variable_is_a_setting_and_the_database_is_the_one_beside_it(resources, services):
    named = {*re.findall(r"\b(GANTRY_\w+)=", DOCKERFILE), *services["worker"]["environment"]}
    named |= {key for each in of_kind(resources, "ConfigMap") for key in each["data"]}
    assert named - SETTINGS == {"ANTHROPIC_API_KEY", "POSTGRES_PASSWORD", "operator.yml"}
    url = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@database/{POSTGRES_USER}"
    for name in "web", "worker":
        given = services[name]["environment"]["GANTRY_DATABASE_URL"]
        assert given == url.format(**services["database"]["environment"])


def test_compose_refuses_to_start_without_a_password(tmp_path):
    shutil.copy(MANIFESTS / "compose.yaml", tmp_path)
    (tmp_path / ".env").touch()
    done = compose_config(tmp_path)
    assert done.returncode
    assert "set it in manifests/.env" in done.stderr


def test_a_worker_has_the_time_to_hand_over_and_the_memory_for_its_runs(resources, pods, services):
    hand_over = Settings.load().shutdown_seconds
    assert pods["worker"]["spec"]["terminationGracePeriodSeconds"] > hand_over
    assert int(services["worker"]["stop_grace_period"].removesuffix("s")) > hand_over

    limits = Operator.load(MANIFESTS / "kubernetes/operator.yml").limits
    data = {
        key: each["data"][key] for each in of_kind(resources, "ConfigMap") for key in each["data"]
    }
    needed = int(data["GANTRY_WORKER_RUNS"]) * (limits.memory_mb + 2 * limits.tmp_mb)
    allowed = container(pods["worker"])["resources"]["limits"]["memory"]
    assert needed < 1024 * int(allowed.removesuffix("Gi"))


def test_the_image_has_the_agents_that_are_tested():
    [agents] = re.findall(r'^ARG AGENTS="(.+)"', DOCKERFILE, re.M)
    assert set(agents.split()) <= set((PROJECT / ".ci/install-tools").read_text().split())
    [scripts] = re.findall(r'^ARG AGENT_SCRIPTS="(.+)"', DOCKERFILE, re.M)
    assert f'"allowScripts": {{"{scripts}": true}}' in (PROJECT / ".ci/install-tools").read_text()
    assert '--allow-scripts="$AGENT_SCRIPTS" $AGENTS' in DOCKERFILE


def test_probes_pass_while_the_real_processes_live_and_fail_afterwards(
    deploy, github, pods, services
):
    gantry = deploy()
    gantry.home.mkdir()
    app = github.environment
    key = Path(app["GITHUB_PRIVATE_KEY_FILE"]).read_text()
    stored = Credentials(str(app["GITHUB_APP_ID"]), key, github.webhook_secret, github.api_url)
    (gantry.home / "credentials.json").write_text(json.dumps(asdict(stored)))
    (gantry.home / "credentials.json").chmod(0o440)
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PORT": str(gantry.environment["PORT"]),
        "GANTRY_HOME": gantry.home,
    }

    def passes(probe):
        if "httpGet" in probe:
            try:
                return gantry.get(probe["httpGet"]["path"]).ok
            except requests.ConnectionError:
                return False
        command = probe["test"][1:] if "test" in probe else probe["exec"]["command"]
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    probes = [services[name]["healthcheck"] for name in pods]
    for name, pod in pods.items():
        assert services[name]["command"] == [name]
        probes += [value for field, value in container(pod).items() if field.endswith("Probe")]
        gantry.start(name)
    assert len(probes) == 7
    eventually(lambda: all(map(passes, probes)))
    assert gantry.logged("Worker started")

    for process in gantry.processes:
        process.kill()
    for file in (gantry.home / "workers").iterdir():
        two_minutes_earlier = file.stat().st_mtime - 120
        os.utime(file, (two_minutes_earlier, two_minutes_earlier))
    eventually(lambda: not any(map(passes, probes)))
