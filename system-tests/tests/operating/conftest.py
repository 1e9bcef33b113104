"""Separate services as production runs them: over TLS, with JSON logs and with traces."""

from types import SimpleNamespace

import pytest

from rig import Installation
from rig.otlp import Receiver
from rig.secured import Authority, SecuredKafka, demand_tls
from rig.token_endpoint import TokenEndpoint


def database(host="127.0.0.1", **tls):
    return {"turboprop": {"database": {"host": host, "tls": tls}}}


@pytest.fixture(scope="package")
def world(tmp_path_factory, connect, agents):
    folder = tmp_path_factory.mktemp("operating")
    authority = Authority(folder / "our authority")
    trusted = str(authority.file)
    with (
        Receiver() as receiver,
        TokenEndpoint(folder / "keys.json") as tokens,
        SecuredKafka(folder / "kafka", authority, tokens) as kafka,
        Installation(folder, partitions=1) as servers,
    ):
        postgres_log = demand_tls(servers, authority)
        own = {
            "log": {"format": "json"},
            "tracing": {"endpoint": receiver.url},
            # The tests freeze Kafka and a gateway, and nobody may take over meanwhile.
            "kafka": {"sessionTimeout": "5m"},
        }
        servers.configs = [{"turboprop": own}, agents.config]
        # With those in test_tls.py, the services use each SASL mechanism and each TLS mode.
        admin = servers.add(
            "admin", kafka.config("SCRAM-SHA-512"), database(caFile=trusted)
        )
        propeller = servers.add(
            "propeller", kafka.config("OAUTHBEARER"), database(mode="require")
        )
        gateway = servers.add(
            "gateway",
            kafka.config("SCRAM-SHA-256"),
            database("localhost", mode="verify-ca", caFile=trusted),
            # How soon it hears of a replica would otherwise follow from that time-out.
            java_options=[
                "-Dmp.messaging.incoming.gateway-input.heartbeat.interval.ms=500"
            ],
        )
        servers.wait_for_services()
        yield SimpleNamespace(
            folder=folder,
            trusted=trusted,
            servers=servers,
            kafka=kafka,
            postgres_log=postgres_log,
            receiver=receiver,
            admin=admin,
            propeller=propeller,
            gateway=gateway,
            backend=connect(admin),
        )
