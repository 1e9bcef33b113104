"""A real OIDC issuer, and sandboxes that take its tokens or issue their own. All speak TLS."""

import json
import secrets
import ssl
import subprocess
import time
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from rig.package import ROOT
from rig.processes import PATIENCE, Config, Server, free_port
from rig.sandbox import Sandbox

PROVIDER = ROOT / "system-tests" / "issuer"
AUDIENCE = "turboprop"


def new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def install_issuer() -> None:
    install = "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline"
    if not (PROVIDER / "node_modules").exists():
        subprocess.run(install.split(), cwd=PROVIDER, check=True, timeout=PATIENCE)


class Certificate:
    """Self-signed, for localhost and for `others`."""

    def __init__(self, folder: Path, *others: x509.GeneralName) -> None:
        key = new_key()
        hosts = x509.SubjectAlternativeName([x509.DNSName("localhost"), *others])
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
        now = datetime.now(timezone.utc)
        signed = (
            x509.CertificateBuilder(name, name, key.public_key(), serial_number=1)
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(hosts, critical=False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        self.file = folder / "certificate.pem"
        self.file.write_bytes(signed.public_bytes(pem))
        self.key_file = folder / "key.pem"
        self.key_file.write_bytes(
            key.private_bytes(
                pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )


class Issuer(Server):
    """It knows the client `robot` and the user `ada`. `claims` has each one's own."""

    def __init__(
        self, folder: Path, certificate: Certificate, claims: Mapping[str, Config]
    ) -> None:
        super().__init__(folder)
        self.certificate = certificate
        self.claims = claims
        self.port = free_port()
        self.url = f"https://localhost:{self.port}"
        self.redirect_uri = f"http://localhost:{free_port()}/callback"
        self.robot_secret = secrets.token_hex() + " +&:"
        self.console_port = free_port()
        self.console_secret = secrets.token_hex() + " +&:."
        self.console_token_seconds = 3600
        self.has_opaque_tokens = False
        self.change_key()

    def change_key(self) -> None:
        """The issuer publishes the new key from its next start."""
        self.key = new_key()
        self.key_id = secrets.token_hex(4)

    def command(self) -> Sequence[str | Path]:
        install_issuer()
        key = RSAAlgorithm.to_jwk(self.key, as_dict=True)
        key.pop("key_ops")
        settings = {
            "url": self.url,
            "audience": AUDIENCE,
            "redirectUri": self.redirect_uri,
            "robotSecret": self.robot_secret,
            "consoleCallback": f"https://localhost:{self.console_port}/callback",
            "consoleSecret": self.console_secret,
            "consoleTokenSeconds": self.console_token_seconds,
            "claims": self.claims,
            "opaque": self.has_opaque_tokens,
            "signingKey": {**key, "kid": self.key_id},
            "certificate": str(self.certificate.file),
            "key": str(self.certificate.key_file),
        }
        file = self.folder / "settings.json"
        file.write_text(json.dumps(settings))
        return ["node", PROVIDER / "issuer.mjs", file]

    def is_ready(self) -> bool:
        return "listening" in self.output()

    def token(
        self, *roles: str, key: rsa.RSAPrivateKey | None = None, **claims: Any
    ) -> str:
        """A token as the issuer would sign it. A claim given as None is left out."""
        now = int(time.time())
        payload = {
            "iss": self.url,
            "aud": AUDIENCE,
            "sub": "tester",
            "scope": "all",
            "iat": now - 3600,
            "exp": now + 3600,
            "turboprop_roles": roles,
            **claims,
        }
        given = {name: value for name, value in payload.items() if value is not None}
        return jwt.encode(given, key or self.key, "RS256", {"kid": self.key_id})


class TlsSandbox(Sandbox):
    """It has sign-in on. Its folder `keys` stands for Flyte's /etc/secrets."""

    def __init__(
        self, folder: Path, certificate: Certificate, port: int, *configs: Config
    ) -> None:
        self.certificate = certificate
        self.keys = folder / "keys"
        self.keys.mkdir(parents=True)
        pem = str(certificate.file)
        files = {"certificateFile": pem, "keyFile": str(certificate.key_file)}
        own = {
            "server": {"security": {"secure": True, "ssl": files, "useAuth": True}},
            "secrets": {"secrets-prefix": str(self.keys)},
            "turboprop": {"auth": {"trustedCertificates": pem}},
        }
        super().__init__(folder, own, *configs)
        self.port = port
        self.url = f"https://{self.endpoint}"

    def get(
        self, path: str, token: str | None = None, method: str = "GET"
    ) -> tuple[int, str]:
        trust = ssl.create_default_context(cafile=self.certificate.file)
        connection = HTTPSConnection("localhost", self.port, timeout=60, context=trust)
        try:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()


class SecureSandbox(TlsSandbox):
    """It takes the issuer's access tokens."""

    def __init__(self, folder: Path, issuer: Issuer, *configs: Config) -> None:
        client = {"redirectUri": issuer.redirect_uri, "scopes": ["openid", "all"]}
        server = {"baseUrl": issuer.url, "allowedAudience": ["unused", AUDIENCE]}
        secret = issuer.certificate.file.with_name("console-secret")
        secret.write_text(issuer.console_secret + "\n")
        console = {"clientId": "console", "clientSecretFile": str(secret)}
        auth = {
            "appAuth": {
                "externalAuthServer": server,
                "thirdPartyConfig": {"flyteClient": client},
            },
            "userAuth": {"openId": console},
        }
        port = issuer.console_port
        super().__init__(folder, issuer.certificate, port, {"auth": auth}, *configs)


class SelfSandbox(TlsSandbox):
    """It issues its own tokens, with settings and key files as Flyte's charts write them."""

    ROBOT_SECRET = "a robot+secret:&"
    # Of that secret, and of the one that Flyte publishes: bcrypt, and then base64.
    ROBOT_HASH = "JDJiJDA2JHB1NmpGMC9qTnlnR0xiekk3SEx2eXVGTkhYM2x3Tkp5aTF2MTV3NUR4OWFiVmNsL1dzaWVP"
    FOOBAR_HASH = "JDJiJDA2JGxXakdrMG9HVkJ1b3o5UXFUb1RJOU84eFhML1ROaWY1SnJ3Wm1JOTVRNmJFY1dtNjRuVTR1"

    def __init__(
        self,
        folder: Path,
        certificate: Certificate,
        port: int,
        provider_url: str,
        console_secret: str,
        *configs: Config,
    ) -> None:
        self.redirect_uri = f"http://localhost:{free_port()}/callback"
        for_people = {
            "public": True,
            "redirect_uris": [self.redirect_uri],
            "grant_types": ["refresh_token", "authorization_code"],
        }
        clients = {
            "flytectl": for_people,
            "robot": {"client_secret": self.ROBOT_HASH},
            "flytepropeller": {"client_secret": self.FOOBAR_HASH},
        }
        auth = {
            "authorizedUris": [f"https://localhost:{port}"],
            "appAuth": {
                "selfAuthServer": {"staticClients": clients},
                "thirdPartyConfig": {"flyteClient": {"redirectUri": self.redirect_uri}},
            },
            "userAuth": {"openId": {"baseUrl": provider_url, "clientId": "console"}},
        }
        super().__init__(folder, certificate, port, {"auth": auth}, *configs)
        self.key = new_key()
        pkcs1 = self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        (self.keys / "token_rsa_key.pem").write_bytes(pkcs1)
        (self.keys / "oidc_client_secret").write_text(console_secret)
        for name in ["claim_symmetric_key", "cookie_hash_key", "cookie_block_key"]:
            (self.keys / name).write_text(secrets.token_urlsafe())

    def token(self, *roles: str, **claims: Any) -> str:
        """A token as the sandbox would sign it."""
        now = int(time.time())
        payload = {
            "iss": self.url,
            "aud": [self.url],
            "sub": "tester",
            "scp": ["all"],
            "iat": now,
            "exp": now + 3600,
            "turboprop_roles": roles,
            **claims,
        }
        return jwt.encode(payload, self.key, "RS256")
