"""Unmodified flytekit, and the person at its side."""

import queue
import re
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool

import keyring.backends.null
import yaml
from flytekit import FlyteRemote
from flytekit.configuration import Config
from playwright.sync_api import expect

from rig.browser import chromium
from rig.processes import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)

# How flytekit sends a person to a page.
PROMPTS = {"Pkce": "webbrowser.open_new_tab", "DeviceFlow": "click.secho"}


def configure_clients(sandbox, auth_type, secret, folder, monkeypatch):
    """Writes Flyte's client configuration, and makes it the one that clients find."""
    monkeypatch.setattr(
        "keyring.core._keyring_backend", keyring.backends.null.Keyring()
    )
    admin = {
        "endpoint": f"dns:///{sandbox.endpoint}",
        "caCertFilePath": str(sandbox.certificate.file),
        "authType": auth_type,
        "clientId": "robot",
    }
    # Given a secret, flytekit uses it whatever the type says.
    if auth_type == "ClientSecret":
        (folder / "secret").write_text(secret)
        admin["clientSecretLocation"] = str(folder / "secret")
    file = folder / "config.yaml"
    file.write_text(yaml.safe_dump({"admin": admin}))
    monkeypatch.setenv("FLYTECTL_CONFIG", str(file))
    return str(file)


class Flytekit:
    """Calls in the background, since a call waits for the person to sign in."""

    def __init__(self, sandbox, auth_type, folder, monkeypatch, secret=""):
        config = configure_clients(sandbox, auth_type, secret, folder, monkeypatch)
        self._remote = FlyteRemote(Config.auto(config))
        self.links = queue.Queue()
        if auth_type in PROMPTS:
            monkeypatch.setattr(PROMPTS[auth_type], self._prompt)

    def _prompt(self, text):
        self.links.put(re.search(r"https://[!-~]+", text)[0])
        return True

    def list_projects(self):
        def call():
            projects, _ = self._remote.client.list_projects_paginated()
            return [project.id for project in projects]

        # Unlike an executor's thread, this one cannot keep a failed run from ending.
        pool = ThreadPool(1)
        answer = pool.apply_async(call)
        pool.close()
        return answer


@contextmanager
def browser_pages():
    """Gives a function that opens a page in a browser with no cookies."""
    with chromium() as browser:
        yield lambda: browser.new_page(ignore_https_errors=True)
