"""Unmodified flytekit, and the turboprop command, sign in over TLS."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from flyteidl.core.execution_pb2 import WorkflowExecution
from flytekit import FlyteRemote
from flytekit.configuration import Config

from rig import turboprop
from rig.package import JAVA, ROOT
from rig.processes import PATIENCE
from signin.clients import configure_clients
from signin.eager import assert_eager_task_has_own_token

FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


@pytest.fixture
def configure(sandbox, issuer, tmp_path, monkeypatch):
    def write(auth_type, secret=issuer.robot_secret):
        return configure_clients(sandbox, auth_type, secret, tmp_path, monkeypatch)

    return write


def browse(url, certificate):
    """Follows the issuer's redirects and submits its forms, as a person would."""
    with requests.Session() as browser:
        options = {"verify": str(certificate), "timeout": 60}
        page = browser.get(url, **options)
        while fields := dict(FIELD.findall(page.text)):
            page.raise_for_status()
            page = browser.post(url.partition("?")[0], fields, **options)
        page.raise_for_status()


def test_pyflyte_runs_a_workflow_with_client_credentials(configure, issuer, client):
    configure("ClientSecret")
    script = ROOT / "system-tests/conformance/workflows/script.py"
    command = [Path(sys.executable).parent / "pyflyte", "run", "--remote", "--wait"]
    command += ["--poll-interval", "1"]
    command += ["--project", "ours", "--name", "by-robot", script.name]
    command += ["announce", "--text", "hello"]

    done = subprocess.run(
        command,
        cwd=script.parent,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    id = {"project": "ours", "domain": "development", "name": "by-robot"}
    execution = client.call(issuer.token("ours:viewer"), "GetExecution", id=id)
    assert execution.closure.phase == WorkflowExecution.SUCCEEDED
    assert execution.spec.metadata.principal == "robot"


@pytest.mark.parametrize(
    ("auth_type", "prompt"),
    [("Pkce", "webbrowser.open_new_tab"), ("DeviceFlow", "click.secho")],
)
def test_a_person_signs_in(auth_type, prompt, configure, sandbox, monkeypatch):
    visits = []

    def visit(text):
        url = re.search(r"https://[!-~]+", text)[0]
        visits.append(person.submit(browse, url, sandbox.certificate.file))
        return True

    monkeypatch.setattr(prompt, visit)
    with ThreadPoolExecutor() as person:
        remote = FlyteRemote(Config.auto(configure(auth_type)))
        projects, _ = remote.client.list_projects_paginated()

    assert [done.result() for done in visits] == [None]
    assert [project.id for project in projects] == ["ours"]


def test_an_eager_task_has_a_token_of_its_own(
    configure, sandbox, issuer, client, shared_path
):
    configure("ClientSecret")
    root = issuer.token("*:admin")

    assert_eager_task_has_own_token(sandbox, client, root, shared_path)


def test_user_info_gives_the_tokens_claims(issuer, client):
    token = issuer.token(sub="ada", email="ada@example.com", groups=["analysts"])

    user = client.call(token, "UserInfo")
    assert (user.subject, user.email) == ("ada", "ada@example.com")
    assert list(user.additional_claims["groups"]) == ["analysts"]


def test_the_command_uses_client_credentials(configure):
    configure("ClientSecret")
    assert "default" in turboprop("clusters").stdout

    configure("ClientSecret", secret="wrong")
    assert "invalid_client" in turboprop("clusters").stderr


def test_the_command_presents_a_token(configure, issuer, monkeypatch):
    configure("Pkce")
    assert "Set TURBOPROP_TOKEN" in turboprop("clusters").stderr

    monkeypatch.setenv("TURBOPROP_TOKEN", issuer.token("*:viewer"))
    refusal = turboprop("clusters", "drain", "default").stderr
    assert "needs the role admin in every project, which 'tester'" in refusal


def test_the_secret_is_only_for_the_configured_endpoint(
    configure, sandbox, monkeypatch
):
    configure("ClientSecret")
    monkeypatch.setenv("FLYTE_PLATFORM_URL", "configured.invalid:443")
    store = sandbox.folder / "trust.p12"
    keytool = [Path(shutil.which(JAVA)).resolve().with_name("keytool"), "-importcert"]
    options = ["-noprompt", "-storepass", "public", "-keystore", store]
    subprocess.run([*keytool, *options, "-file", sandbox.certificate.file], check=True)
    trust = (
        f"-Djavax.net.ssl.trustStore={store} -Djavax.net.ssl.trustStorePassword=public"
    )
    monkeypatch.setenv("JAVA_OPTS", trust)

    done = turboprop("clusters", "--endpoint", f"https://{sandbox.endpoint}")
    assert "this call needs a token" in done.stderr
