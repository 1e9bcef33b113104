"""A real Keycloak: as the external server, and as the provider behind `Self`."""

import pytest
from playwright.sync_api import expect

from rig import eventually, turboprop
from rig.keycloak import Keycloak
from rig.processes import PATIENCE
from rig.signin import AUDIENCE, Certificate, SelfSandbox, TlsSandbox
from signin.clients import Flytekit, browser_pages

pytestmark = pytest.mark.keycloak

GRANT = {"role": "viewer", "projects": ["ours"]}
GRANTS = [
    GRANT | {"claim": "realm_access.roles", "value": "analyst"},
    GRANT | {"claim": "sub", "value": "robot"},
]
SETTINGS = {
    "turboprop": {
        "admin": {"seedProjects": ["ours", "theirs"]},
        "auth": {"grants": GRANTS},
    }
}


@pytest.fixture(scope="module")
def keycloak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keycloak")
    with Keycloak(folder / "server", Certificate(folder)) as running:
        yield running


def external(folder, keycloak):
    """As in Flyte's guide, where the server's `baseUrl` may be left out."""
    server = {
        "allowedAudience": AUDIENCE,
        "metadataUrl": ".well-known/openid-configuration",
    }
    client = {"redirectUri": keycloak.redirect_uri, "scopes": ["offline", "all"]}
    open_id = {"baseUrl": keycloak.url, "clientId": "console"}
    auth = {
        "appAuth": {
            "authServerType": "External",
            "externalAuthServer": server,
            "thirdPartyConfig": {"flyteClient": client},
        },
        "userAuth": {"openId": open_id | {"scopes": ["profile", "openid"]}},
    }
    port = keycloak.console_ports[0]
    sandbox = TlsSandbox(folder, keycloak.certificate, port, {"auth": auth}, SETTINGS)
    (sandbox.keys / "oidc_client_secret").write_text(keycloak.client_secret)
    return sandbox


def own(folder, keycloak):
    provider = keycloak.certificate, keycloak.console_ports[1], keycloak.url
    return SelfSandbox(folder, *provider, keycloak.client_secret, SETTINGS)


@pytest.fixture(scope="module", params=[external, own])
def sandbox(request, tmp_path_factory, keycloak):
    with request.param(tmp_path_factory.mktemp("sandbox"), keycloak) as running:
        yield running


@pytest.fixture(scope="module")
def new_page():
    with browser_pages() as opener:
        yield opener


def sign_in(page, link, keycloak):
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(link, wait_until="commit")
    page.locator("#username").fill("ada")
    page.locator("#password").fill(keycloak.password)
    page.locator("#kc-login").click(no_wait_after=True)


def test_the_console_signs_in_renews_and_signs_out(sandbox, keycloak, new_page):
    link = f"{sandbox.url}/console/projects/ours/domains/staging/executions?search=none"
    with new_page() as page:
        sign_in(page, link, keycloak)
        expect(page.get_by_text("No execution matches")).to_be_visible()
        options = page.get_by_label("Project").get_by_role("option")
        expect(options).to_have_text(["ours"])

        def renewed():
            answer = page.request.get(f"{sandbox.url}/api/v1/projects/ours")
            assert answer.status == 200, answer.text()
            return "set-cookie" in answer.headers

        eventually(renewed, "a renewal")
        page.get_by_role("link", name="Sign out").click()
        page.wait_for_url(lambda url: url.startswith(keycloak.url))
        assert page.request.get(f"{sandbox.url}/me").status == 401


@pytest.mark.parametrize("auth_type", ["Pkce", "DeviceFlow"])
def test_flytekit_signs_a_person_in(
    auth_type, sandbox, keycloak, new_page, tmp_path, monkeypatch
):
    flytekit = Flytekit(sandbox, auth_type, tmp_path, monkeypatch)
    projects = flytekit.list_projects()
    with new_page() as page:
        sign_in(page, flytekit.links.get(timeout=PATIENCE), keycloak)
        if auth_type == "DeviceFlow":
            consent = "Allow" if isinstance(sandbox, SelfSandbox) else "Yes"
            page.get_by_role("button", name=consent).click()
        assert projects.get(PATIENCE) == ["ours"]


def test_a_program_signs_in(sandbox, keycloak, tmp_path, monkeypatch):
    is_self = isinstance(sandbox, SelfSandbox)
    secret = sandbox.ROBOT_SECRET if is_self else keycloak.client_secret
    flytekit = Flytekit(sandbox, "ClientSecret", tmp_path, monkeypatch, secret)

    assert flytekit.list_projects().get(PATIENCE) == ["ours"]
    assert "needs the role viewer in every project" in turboprop("clusters").stderr
