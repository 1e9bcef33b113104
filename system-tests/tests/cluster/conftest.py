"""Three separate services, S3, a real API server and the stand-in node."""

import pytest

from cluster.tools import SETTINGS, Gate, set_up_namespace
from rig import Cluster


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), SETTINGS) as running:
        yield running


@pytest.fixture(scope="package")
def kube(cluster):
    return cluster.kube


@pytest.fixture(scope="package")
def connection(connect, cluster):
    return connect(cluster.admin)


@pytest.fixture(scope="package")
def namespace(connection, cluster):
    return set_up_namespace(connection, cluster)


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")
