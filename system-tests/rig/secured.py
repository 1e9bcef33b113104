"""A certificate authority, a Kafka that demands TLS and SASL, and a PostgreSQL that demands TLS."""

import ipaddress
import os
import secrets
import signal
import socket
import struct
import subprocess
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from rig.installation import Installation
from rig.package import JAVA, LAUNCHER, built
from rig.processes import PATIENCE, Config, Server, eventually, free_port
from rig.token_endpoint import AUDIENCE, SCOPE, TokenEndpoint

PEM = serialization.Encoding.PEM


class Authority:
    """Its certificates are for the address `host`, and for no name, not even localhost."""

    def __init__(self, folder: Path, host: str = "127.0.0.1") -> None:
        self.host = host
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.file = folder / "ca.pem"
        is_authority = x509.BasicConstraints(ca=True, path_length=None)
        self.file.write_bytes(self._sign(folder.name, self._key, is_authority))

    def issue(self, name: str) -> tuple[Path, Path]:
        """The files of a new certificate and of its key."""
        key = ec.generate_private_key(ec.SECP256R1())
        address = x509.IPAddress(ipaddress.ip_address(self.host))
        certificate = self.folder / f"{name}.pem"
        certificate.write_bytes(
            self._sign(name, key, x509.SubjectAlternativeName([address]))
        )
        key_file = self.folder / f"{name}.key"
        key_file.write_bytes(
            key.private_bytes(
                PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        return certificate, key_file

    def _sign(
        self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> bytes:
        issuer, subject = (
            x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
            for common_name in (self.folder.name, name)
        )
        now = datetime.now(timezone.utc)
        return (
            x509.CertificateBuilder(issuer, subject, key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(extension, critical=False)
            .sign(self._key, hashes.SHA256())
            .public_bytes(PEM)
        )


class SecuredKafka(Server):
    """The package's broker. Clients need a certificate as well as a password."""

    USER = "turboprop"

    def __init__(
        self, folder: Path, authority: Authority, tokens: TokenEndpoint | None = None
    ) -> None:
        super().__init__(folder)
        self._tokens = tokens
        self.authority = authority
        self.address = f"{authority.host}:{free_port(authority.host)}"
        # Here it asks for neither.
        self.plain_address = f"{authority.host}:{free_port(authority.host)}"
        self._client = authority.issue("kafka-client")
        self._passwords = {
            "PLAIN": 'a "quote", a \\, a ${dollar}; ' + secrets.token_hex(),
            "SCRAM-SHA-256": secrets.token_hex(),
            "SCRAM-SHA-512": secrets.token_hex(),
        }

    def config(self, mechanism: str) -> Config:
        """What a service must be told about it."""
        password = self.folder / f"{mechanism}.password"
        sasl = {
            "mechanism": mechanism,
            "user": self.USER,
            "passwordFile": str(password),
        }
        if mechanism == "OAUTHBEARER" and self._tokens:
            password.write_text(self._tokens.secret + "\n")
            sasl |= {"tokenEndpoint": self._tokens.url, "scope": SCOPE}
        else:
            password.write_text(self._passwords[mechanism] + "\n")
        kafka = {
            "bootstrapServers": self.address,
            "tls": {
                "caFile": str(self.authority.file),
                "certFile": str(self._client[0]),
                "keyFile": str(self._client[1]),
            },
            "sasl": sasl,
        }
        return {"turboprop": {"kafka": kafka}}

    def command(self) -> Sequence[str | Path]:
        jars = built(LAUNCHER, "package").parents[1] / "lib" / "lib"
        java = [JAVA, "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += ["-cp", f"{jars}/main/*:{jars}/boot/*"]
        if self._tokens:
            keys = self._tokens.keys_file.as_uri()
            java += [f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}"]
        settings = self._write_settings()
        users = [
            f"--add-scram={mechanism}=[name={self.USER},password={password}]"
            for mechanism, password in self._passwords.items()
            if mechanism != "PLAIN"
        ]
        storage = ["kafka.tools.StorageTool", "format", "--ignore-formatted", *users]
        storage += ["--cluster-id=turboprop-secured-kafA", f"--config={settings}"]
        subprocess.run([*java, *storage], check=True, timeout=PATIENCE)
        return [*java, "kafka.Kafka", settings]

    def is_ready(self) -> bool:
        host, port = self.address.split(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    def _write_settings(self) -> Path:
        identity = self.folder / "broker.pem"
        parts = self.authority.issue("kafka")
        identity.write_text("".join(part.read_text() for part in parts))
        controller = f"127.0.0.1:{free_port()}"
        plain = self._passwords["PLAIN"].replace("\\", "\\\\").replace('"', '\\"')
        modules = "org.apache.kafka.common.security"
        scram = f"{modules}.scram.ScramLoginModule required;"
        for_clients = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": identity,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.authority.file,
            "ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(self._passwords),
            "plain.sasl.jaas.config": f"{modules}.plain.PlainLoginModule required"
            f' user_{self.USER}="{plain}";',
            "scram-sha-256.sasl.jaas.config": scram,
            "scram-sha-512.sasl.jaas.config": scram,
        }
        if self._tokens:
            oauth = f"{modules}.oauthbearer.OAuthBearer"
            for_clients |= {
                "sasl.enabled.mechanisms": ",".join([*self._passwords, "OAUTHBEARER"]),
                "sasl.oauthbearer.jwks.endpoint.url": self._tokens.keys_file.as_uri(),
                "sasl.oauthbearer.expected.audience": AUDIENCE,
                "oauthbearer.sasl.jaas.config": f"{oauth}LoginModule required;",
                "oauthbearer.sasl.server.callback.handler.class": f"{oauth}ValidatorCallbackHandler",
            }
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"SASL_SSL://{self.address},CONTROLLER://{controller}"
            f",PLAINTEXT://{self.plain_address}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
            ",PLAINTEXT:PLAINTEXT",
            "log.dirs": self.folder / "data",
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            **{f"listener.name.sasl_ssl.{k}": v for k, v in for_clients.items()},
        }
        text = "".join(f"{key}={value}\n" for key, value in settings.items())
        file = self.folder / "server.properties"
        file.write_text(text.replace("\\", "\\\\"))
        return file


def demand_tls(installation: Installation, authority: Authority) -> Path:
    """Make its PostgreSQL refuse plain text. Returns its log, which has every statement."""
    data = installation.data / "postgres" / "data"
    owner = data.stat()
    for name, source in zip(
        ("server.crt", "server.key"), authority.issue("postgres"), strict=True
    ):
        (data / name).write_bytes(source.read_bytes())
        (data / name).chmod(0o600)
        os.chown(data / name, owner.st_uid, owner.st_gid)
    (data / "postgresql.auto.conf").write_text("ssl=on\nlog_statement=all\n")
    (data / "pg_hba.conf").write_text("hostssl all all all scram-sha-256\n")
    pid, _, _, port, *_ = (data / "postmaster.pid").read_text().splitlines()
    os.kill(int(pid), signal.SIGHUP)

    def offers_tls() -> bool:
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            connection.sendall(struct.pack("!ihh", 8, 1234, 5679))  # SSLRequest
            return connection.recv(1) == b"S"

    eventually(offers_tls, "PostgreSQL to offer TLS")
    return data.parent / "server.log"
