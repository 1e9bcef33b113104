"""Admin's own authorisation server, with a provider whose access tokens are opaque."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
import requests
from playwright.sync_api import expect

from rig import eventually
from rig.processes import PATIENCE
from rig.signin import Certificate, Issuer, SelfSandbox
from signin.clients import Flytekit, browser_pages, configure_clients
from signin.conftest import CLAIMS, SETTINGS, Client
from signin.eager import assert_eager_task_has_own_token

GRANTS = [
    {"value": "analysts", "role": "viewer", "projects": ["ours"]},
    {"claim": "sub", "value": "robot", "role": "launcher", "projects": ["ours"]},
    {"claim": "sub", "value": "robot", "role": "viewer", "projects": ["*"]},
]
OWN_SETTINGS = {
    "auth": {"appAuth": {"selfAuthServer": {"accessTokenLifespan": "4s"}}},
    "turboprop": {"auth": {"grants": GRANTS}},
}


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("provider")
    provider = Issuer(folder, Certificate(folder), CLAIMS)
    provider.has_opaque_tokens = True
    with provider:
        yield provider


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory, issuer):
    folder = tmp_path_factory.mktemp("self")
    provider = issuer.certificate, issuer.console_port, issuer.url
    with SelfSandbox(
        folder, *provider, issuer.console_secret, SETTINGS, OWN_SETTINGS
    ) as running:
        yield running


@pytest.fixture(scope="module")
def client(sandbox):
    return Client(sandbox, sandbox.token())


@pytest.fixture(scope="module")
def new_page():
    with browser_pages() as opener:
        yield opener


@pytest.fixture
def http(sandbox):
    """Keeps cookies, as a browser does."""
    with requests.Session() as session:
        session.trust_env = False
        session.verify = str(sandbox.certificate.file)
        yield session


def code_grant(http, sandbox):
    """Signs ada in, and gives the form that redeems her code."""
    verifier = secrets.token_urlsafe(32)
    digest = hashlib.sha256(verifier.encode()).digest()
    common = {"client_id": "flytectl", "redirect_uri": sandbox.redirect_uri}
    query = common | {
        "response_type": "code",
        "scope": "all offline",
        "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    url = f"{sandbox.url}/oauth2/authorize"
    step = http.get(url, params=query, allow_redirects=False)
    while not step.next.url.startswith(sandbox.redirect_uri):
        step = http.get(step.next.url, allow_redirects=False)
    (code,) = parse_qs(urlsplit(step.next.url).query)["code"]
    secret = {"code": code, "code_verifier": verifier}
    return common | secret | {"grant_type": "authorization_code"}


def test_a_browser_signs_in_with_the_providers_claims(sandbox, new_page):
    link = f"{sandbox.url}/console/projects/ours/domains/staging/executions?search=none"
    with new_page() as page:
        page.goto(link, wait_until="commit")

        expect(page.get_by_text("No execution matches")).to_be_visible()
        assert page.url == link
        expect(page.get_by_role("navigation", name="Main")).to_contain_text("ada")
        options = page.get_by_label("Project").get_by_role("option")
        expect(options).to_have_text(["ours"])


@pytest.mark.parametrize("auth_type", ["Pkce", "DeviceFlow"])
def test_flytekit_signs_a_person_in_and_renews_by_itself(
    auth_type, sandbox, client, http, new_page, tmp_path, monkeypatch
):
    flytekit = Flytekit(sandbox, auth_type, tmp_path, monkeypatch)
    projects = flytekit.list_projects()
    with new_page() as page:
        page.goto(flytekit.links.get(timeout=PATIENCE), wait_until="commit")
        if auth_type == "DeviceFlow":
            expect(page.get_by_text("asks to act as ada@example.com")).to_be_visible()
            page.get_by_role("button", name="Allow").click()
            expect(page.get_by_text("The device is signed in")).to_be_visible()
        assert projects.get(PATIENCE) == ["ours"]

    answer = http.post(f"{sandbox.url}/oauth2/token", code_grant(http, sandbox))
    younger = answer.json()["access_token"]
    eventually(lambda: client.status(younger, "GetVersion") != "OK", "an expiry")
    assert flytekit.list_projects().get(PATIENCE) == ["ours"]
    assert flytekit.links.empty()


def test_flytes_published_secret_is_refused(sandbox, http):
    answer = http.post(
        f"{sandbox.url}/oauth2/token",
        {"grant_type": "client_credentials"},
        auth=("flytepropeller", "foobar"),
    )

    assert (answer.status_code, answer.json()["error"]) == (401, "invalid_client")
    assert "published default" in answer.json()["error_description"]


def test_a_program_launches_an_eager_task_that_has_a_token_of_its_own(
    sandbox, client, shared_path, tmp_path, monkeypatch
):
    secret = sandbox.ROBOT_SECRET
    configure_clients(sandbox, "ClientSecret", secret, tmp_path, monkeypatch)
    root = sandbox.token("*:admin")

    assert_eager_task_has_own_token(sandbox, client, root, shared_path)


def test_a_code_and_a_refresh_token_work_once(sandbox, http):
    def post(form):
        return http.post(f"{sandbox.url}/oauth2/token", form).json()

    code = code_grant(http, sandbox)
    assert "access_token" in post(code)
    assert post(code)["error"] == "invalid_grant"

    token = post(code_grant(http, sandbox))["refresh_token"]
    refresh = {"grant_type": "refresh_token", "client_id": "flytectl"}
    assert post(refresh | {"refresh_token": token})["refresh_token"] != token
    assert post(refresh | {"refresh_token": token})["error"] == "invalid_grant"


def test_a_token_is_signed_with_flytes_key_and_holds_what_gives_roles(sandbox, http):
    url = f"{sandbox.url}/.well-known/oauth-authorization-server"
    metadata = http.get(url, headers={"Accept": "application/json"}).json()
    answer = http.post(metadata["token_endpoint"], code_grant(http, sandbox))
    (key,) = jwt.PyJWKSet.from_dict(http.get(metadata["jwks_uri"]).json()).keys

    assert answer.headers["Cache-Control"] == "no-store"
    assert key.key.public_numbers() == sandbox.key.public_key().public_numbers()
    token = answer.json()["access_token"]
    claims = jwt.decode(token, key, audience=sandbox.url, leeway=PATIENCE)
    assert (claims["sub"], claims["groups"]) == ("ada", ["analysts"])


def test_a_token_for_another_audience_or_of_the_provider_is_refused(sandbox, issuer):
    def answer(token):
        return sandbox.get("/me", token)

    assert answer(sandbox.token())[0] == 200
    status, text = answer(sandbox.token(aud=["https://other.invalid"]))
    assert (status, "another audience" in text) == (401, True)
    assert answer(issuer.token(aud=sandbox.url))[0] == 401


def test_a_script_may_present_the_providers_id_token(sandbox, issuer, http):
    def status(audience):
        header = {"Authorization": f"IDToken {issuer.token(aud=audience, scope=None)}"}
        return http.get(f"{sandbox.url}/me", headers=header).status_code

    assert (status("console"), status("other")) == (200, 401)


def test_a_device_is_allowed_only_from_our_own_page(sandbox, issuer, http):
    url = f"{sandbox.url}/oauth2/device"
    device = http.post(f"{url}_authorization", {"client_id": "flytectl"}).json()
    assert "Allow" in http.get(device["verification_uri_complete"]).text
    form = {"user_code": device["user_code"], "answer": "allow"}

    for origin in [None, "null", issuer.url]:
        assert http.post(url, form, headers={"Origin": origin}).status_code == 403
    ours = {"Origin": sandbox.url}
    assert http.post(url, form, headers=ours).status_code == 200
    assert http.post(url, form, headers=ours).status_code == 404


def test_a_code_goes_only_to_the_clients_own_address(sandbox, http):
    query = {"client_id": "flytectl", "redirect_uri": "https://other.invalid/"}
    url = f"{sandbox.url}/oauth2/authorize"

    assert http.get(url, params=query, allow_redirects=False).status_code == 400


def test_a_stranger_is_limited_in_size_and_rate(sandbox, http):
    """It comes last, because it uses up this address's device codes."""
    large = http.post(f"{sandbox.url}/oauth2/token", {"code": "x" * 100_000})
    assert (large.status_code, "8192 bytes" in large.text) == (400, True)

    url = f"{sandbox.url}/oauth2/device_authorization"
    answers = (http.post(url, {"client_id": "flytectl"}) for _ in range(200))
    refusal = next(answer for answer in answers if not answer.ok)
    assert refusal.status_code == 429
    assert refusal.json()["error"] == "temporarily_unavailable"
