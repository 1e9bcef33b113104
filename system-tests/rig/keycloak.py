"""A real Keycloak on loopback, from the archive that `make test-keycloak` fetches."""

import json
import secrets
import shutil
import subprocess
import tarfile
from collections.abc import Sequence
from pathlib import Path

from rig.package import ROOT, built
from rig.processes import Config, Server, free_port
from rig.signin import AUDIENCE, Certificate

ARCHIVE = ROOT / "target" / "keycloak" / "keycloak-quarkus-dist.tar.gz"


def installed() -> Path:
    """It is unpacked once, because Keycloak's first start takes twice as long."""
    with tarfile.open(built(ARCHIVE, "test-keycloak"), "r|gz") as archive:
        top = next(iter(archive)).name.partition("/")[0]
    if not (ARCHIVE.parent / top).exists():
        subprocess.run(["tar", "-xzf", ARCHIVE], cwd=ARCHIVE.parent, check=True)
    return ARCHIVE.parent / top


def mapper(kind: str, settings: Config) -> Config:
    config = {"access.token.claim": "true", **settings}
    return {
        "name": kind,
        "protocol": "openid-connect",
        "protocolMapper": kind,
        "config": config,
    }


class Keycloak(Server):
    """Its realm has the clients of Flyte's guide, and `ada` with the role `analyst`."""

    def __init__(self, folder: Path, certificate: Certificate) -> None:
        super().__init__(folder)
        self.certificate = certificate
        self.port = free_port()
        # Its database outlives a run, so each run has a realm of its own.
        self.name = f"flyte-{secrets.token_hex(4)}"
        self.url = f"https://localhost:{self.port}/realms/{self.name}"
        self.password = secrets.token_hex()
        self.client_secret = secrets.token_hex()
        self.redirect_uri = f"http://localhost:{free_port()}/callback"
        # One for each sandbox whose console signs in here.
        self.console_ports = free_port(), free_port()

    def realm(self) -> Config:
        subject = mapper("oidc-sub-mapper", {})
        roles = mapper(
            "oidc-usermodel-realm-role-mapper",
            {"claim.name": "realm_access.roles", "multivalued": "true"},
        )
        audience = mapper(
            "oidc-audience-mapper", {"included.custom.audience": AUDIENCE}
        )
        # A realm that lists its scopes does not get Keycloak's usual ones.
        mappers = {
            "basic": [subject],
            "roles": [roles],
            "profile": [],
            "all": [audience],
            "offline": [],
        }
        usual = {"defaultClientScopes": ["basic", "roles", "profile"]}
        of_api = usual | {"optionalClientScopes": ["all", "offline"]}
        callbacks = [f"https://localhost:{p}/callback" for p in self.console_ports]
        clients: list[Config] = [
            {
                "clientId": "console",
                "secret": self.client_secret,
                "redirectUris": callbacks,
                # So short that a test sees a session renewed.
                "attributes": {"access.token.lifespan": "2"},
                **usual,
            },
            {
                "clientId": "flytectl",
                "publicClient": True,
                "redirectUris": [self.redirect_uri],
                "attributes": {"oauth2.device.authorization.grant.enabled": "true"},
                **of_api,
            },
            {
                "clientId": "robot",
                "secret": self.client_secret,
                "serviceAccountsEnabled": True,
                **of_api,
            },
        ]
        ada = {
            "username": "ada",
            "email": "ada@example.com",
            "firstName": "Ada",
            "lastName": "Example",
            "credentials": [{"type": "password", "value": self.password}],
        }
        robot = {"username": "service-account-robot", "serviceAccountClientId": "robot"}
        return {
            "realm": self.name,
            "enabled": True,
            "roles": {"realm": [{"name": "analyst"}]},
            "clientScopes": [
                {"name": name, "protocol": "openid-connect", "protocolMappers": own}
                for name, own in mappers.items()
            ],
            "clients": clients,
            "users": [
                {**user, "enabled": True, "realmRoles": ["analyst"]}
                for user in (ada, robot)
            ],
        }

    def command(self) -> Sequence[str | Path]:
        home = installed()
        imports = home / "data" / "import"
        shutil.rmtree(imports, ignore_errors=True)
        imports.mkdir(parents=True)
        (imports / f"{self.name}-realm.json").write_text(json.dumps(self.realm()))
        self.env["JAVA_OPTS_APPEND"] = self.env.get("JAVA_OPTS", "")
        self.env.pop("JAVA_OPTS", None)
        return [
            *(home / "bin" / "kc.sh", "start-dev", "--import-realm"),
            *("--cache=local", "--http-host=127.0.0.1", f"--http-port={free_port()}"),
            f"--https-port={self.port}",
            f"--https-certificate-file={self.certificate.file}",
            f"--https-certificate-key-file={self.certificate.key_file}",
        ]

    def is_ready(self) -> bool:
        return "Listening on" in self.output()
