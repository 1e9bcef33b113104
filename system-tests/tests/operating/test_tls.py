"""Kafka with TLS and SASL, and PostgreSQL with TLS. Every test in this folder runs on them."""

import pytest
import yaml

from operating.conftest import database
from rig import eventually
from rig.processes import PATIENCE
from rig.secured import Authority

REFUSALS = {
    "kafka authority": ("Cannot use Kafka", "handshake failed", "turboprop.kafka.tls"),
    "kafka password": ("Cannot use Kafka", "Authentication failed", "kafka.sasl"),
    "kafka client secret": ("Cannot use Kafka", "gave no token", "kafka.sasl"),
    "kafka mechanism": ("Cannot use Kafka", "'AWS_MSK_IAM' not enabled", "kafka.sasl"),
    "postgres authority": ("to PostgreSQL", "not trusted", "database.tls.caFile"),
    "postgres host": ("to PostgreSQL", "another host name", "database.host"),
    "postgres password": (
        "to PostgreSQL",
        "authentication failed",
        "database.password",
    ),
    "postgres plain text": ("to PostgreSQL", "no encryption", "turboprop.database.tls"),
}

AWS_IDENTITY = [
    "-Daws.accessKeyId=test",
    "-Daws.secretAccessKey=test",
    "-Daws.region=eu-west-1",
]


@pytest.fixture(scope="module")
def mistaken(world):
    """A propeller for each mistake, all started at once."""
    stranger = str(Authority(world.folder / "stranger").file)
    wrong = world.folder / "wrong.password"
    wrong.write_text("hunter2")
    oauth = world.kafka.config("OAUTHBEARER")["turboprop"]["kafka"]["sasl"]
    iam = {"mechanism": "AWS_MSK_IAM", "user": "", "passwordFile": ""}
    mistakes = {
        "kafka client secret": {
            "kafka": {"sasl": oauth | {"passwordFile": str(wrong)}}
        },
        "kafka mechanism": {"kafka": {"sasl": iam}},
        "kafka authority": {"kafka": {"tls": {"caFile": stranger}}},
        "kafka password": {"kafka": {"sasl": {"passwordFile": str(wrong)}}},
        "postgres authority": {"database": {"tls": {"caFile": stranger}}},
        "postgres host": {"database": {"host": "localhost"}},
        "postgres password": {"database": {"password": "hunter2"}},
        "postgres plain text": {"database": {"tls": {"mode": "disable", "caFile": ""}}},
    }
    right = world.kafka.config("SCRAM-SHA-512"), database(caFile=world.trusted)
    return {
        name: world.servers.add(
            "propeller", *right, {"turboprop": mistake}, java_options=AWS_IDENTITY
        )
        for name, mistake in mistakes.items()
    }


@pytest.mark.parametrize("mistake", REFUSALS)
def test_mistake_stops_the_start_with_one_line(mistaken, mistake):
    service = mistaken[mistake]
    assert service.process.wait(PATIENCE) == 1
    output = service.output()
    (line,) = [line for line in output.splitlines() if not line.startswith("{")]
    assert all(words in line for words in REFUSALS[mistake]), line
    assert "hunter2" not in output


def test_admin_listens_over_tls(world):
    statement = "listen turboprop_transitions"
    eventually(lambda: statement in world.postgres_log.read_text(), "admin to listen")


def test_pool_checks_the_certificate_too(world):
    """Migrations come first and would stop the start, so here they check nothing."""
    servers = yaml.safe_load((world.servers.data / "servers.yaml").read_text())
    port = servers["turboprop"]["database"]["port"]
    url = f"jdbc:postgresql://127.0.0.1:{port}/postgres?sslmode=require"
    service = world.servers.add(
        "propeller",
        world.kafka.config("PLAIN"),
        database("localhost", caFile=world.trusted),
        cluster="other",
        java_options=[f"-Dquarkus.datasource.propeller.jdbc.url={url}"],
    )
    eventually(lambda: "SSL" in service.output(), "a failed handshake")
    assert not service.is_ready()
    service.kill()
