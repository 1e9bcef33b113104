"""A real node, for every test in this folder. Run them under `python -m rig.on_node`."""

from pathlib import Path

import pytest

from cluster.tools import Gate
from rig.node import Node
from rig.node_cluster import NodeCluster

SETTINGS = {
    "turboprop": {"pods": {"sweepInterval": "1s"}},
    "plugins": {"k8s": {"image-pull-backoff-grace-period": "2s"}},
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.cluster)


@pytest.fixture(scope="session")
def node():
    return Node()


@pytest.fixture(scope="session")
def kube(node):
    return node


@pytest.fixture(autouse=True)
def turn_on_node(request, node):
    """Waits for other runs that share the node."""
    disturbs = request.node.get_closest_marker("disturbs_node")
    with node.exclusive() if disturbs else node.shared():
        yield


@pytest.fixture(scope="package")
def cluster(node, tmp_path_factory):
    with NodeCluster(node, tmp_path_factory.mktemp("cluster"), SETTINGS) as running:
        yield running


@pytest.fixture(scope="module")
def connection(connect, cluster):
    return connect(cluster.admin, image=cluster.image)


@pytest.fixture
def gate(shared_path):
    return Gate(shared_path / "gate")
