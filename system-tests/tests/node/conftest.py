"""A real node, for every test in this folder. Run them under `python -m rig.on_node`."""

from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from cluster import tools
from flows import pods
from rig import chart_cluster, eventually
from rig.kube_client import KubeError
from rig.node import Node
from rig.node_cluster import NodeCluster

SETTINGS = {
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
    """The chart's installation under `rig.on_node --chart`, and otherwise a sandbox."""
    kind = chart_cluster.ChartCluster if chart_cluster.is_wanted() else NodeCluster
    folder = tmp_path_factory.mktemp("cluster")
    with kind(node, folder, tools.SETTINGS, SETTINGS) as running:
        yield running


@pytest.fixture(scope="module")
def connection(connect, cluster):
    return connect(cluster.admin, image=cluster.image)


@pytest.fixture(scope="module")
def namespace(connection, cluster):
    return tools.set_up_namespace(connection, cluster)


@pytest.fixture
def gate(shared_path):
    return tools.Gate(shared_path / "gate")


@pytest.fixture
def full_quota(kube, namespace):
    """A quota with room for one `pods.hold`, and a pod in that room, which can be removed."""
    quota, filler = f"{namespace}/resourcequotas/small", f"{namespace}/pods/filler"
    named = {"metadata": {"name": "filler"}}
    spec = {"containers": [pods.SLEEPER], "terminationGracePeriodSeconds": 0}

    def used():
        return kube.call("GET", quota)["status"].get("used", {}).get("limits.cpu")

    @contextmanager
    def full_quota():
        small = {"metadata": {"name": "small"}, "spec": {"hard": {"limits.cpu": "1"}}}
        kube.call("POST", f"{namespace}/resourcequotas", small)
        try:
            eventually(lambda: used() == "0", "earlier pods to go")
            kube.call("POST", f"{namespace}/pods", {**named, "spec": spec})
            yield lambda: kube.call("DELETE", filler)
        finally:
            kube.call("DELETE", quota)
            with suppress(KubeError):
                kube.call("DELETE", filler)

    return full_quota
